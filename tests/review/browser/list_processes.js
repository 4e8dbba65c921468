// Reads the table of processes.
tell({rows: every('#processes tbody tr').map(row => [...row.cells].map(cell => cell.textContent))});
