// What the page had no room for, and the command that gets it.

/** @returns {Child} */
function drawLeftOut() {
  const items = data.leftOut.map(({count, what}) => `${countText(count)} ${what}`);
  if (data.incidentsCutAt !== null) items.unshift(`All but ${heldIncidentsText()}`);
  if (items.length === 0 && selected.isAll) return null;
  return [
    sectionTitle(items.length > 0 ? 'Left out of this page' : 'A page of the selection'),
    items.length > 0 && html('ul', {}, items.map(item => html('li', {}, item))),
    selected.isAll ? note('Select a stretch or a host, and here is the command for a page of that alone.') :
      [note('This writes a page of the selection alone, with findings of its own and shorter steps of time:'), narrowingCommand()],
  ];
}
