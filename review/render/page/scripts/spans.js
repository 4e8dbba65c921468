// The percentiles of each span.

/** @returns {Child} */
function drawSpans() {
  const spans = data.series.flatMap(series => series.spans.map(span => ({series, span})));
  if (spans.length === 0) return null;
  const rows = spans.filter(({series}) => selected.hasEvent(series.event))
    .map(row => ({...row, figures: figuresOf(row.span.time)}))
    .filter(row => row.figures?.count !== 0);
  return [
    sectionTitle('Spans'),
    table([['span', 'name'], ['event', 'name'], ['resource'], ['count', 'number'], ...percentileColumns('')],
      rows.map(({series, span, figures}) =>
        [span.name, series.event, series.resource, figures && countText(figures.count), ...percentileCells(figures)])),
    note(rows.length === 0 && 'None is in the selection. ', coverageText(rows.map(row => row.span.time.slices))),
  ];
}
