// The frame of a chart whose vertical axis is a latency, on a logarithmic scale. A chart is drawn
// at the width that it has, so its units are pixels.

const NARROW_PX = 600;

/**
 * @param {HTMLElement} section
 * @returns {number} The width within its padding.
 */
function widthWithin(section) {
  const {paddingLeft, paddingRight} = getComputedStyle(section);
  return Math.max(section.clientWidth - parseFloat(paddingLeft) - parseFloat(paddingRight), 200);
}

class LatencyChart {
  /**
   * @param {string} label
   * @param {number} width
   * @param {number} lowUs
   * @param {number} highUs
   */
  constructor(label, width, lowUs, highUs) {
    const height = width < NARROW_PX ? 230 : 270;
    this.box = {left: 48, right: width - 8, top: 8, bottom: height - 22};
    this.low = Math.floor(Math.log10(Math.max(lowUs, data.lowestUs)));
    this.high = Math.max(Math.log10(highUs) + 0.2, this.low + 1);
    this.node = svg('svg', {width, height, role: 'group', 'aria-label': label});
    const step = Math.ceil((this.high - this.low) / 10);
    for (let power = this.low; power <= this.high; power += step) {
      const y = this.y(10 ** power);
      this.node.append(
        svg('line', {x1: this.box.left, x2: this.box.right, y1: y, y2: y}),
        svg('text', {x: this.box.left - 6, y: y + 4, 'text-anchor': 'end'}, roundUsText(10 ** power)));
    }
  }

  get width() {
    return this.box.right - this.box.left;
  }

  /** @param {number} share Of the width, from 0 to 1. */
  x(share) {
    return this.box.left + this.width * Math.min(Math.max(share, 0), 1);
  }

  /** @param {number} us */
  y(us) {
    const {top, bottom} = this.box;
    return bottom - (bottom - top) * Math.max(Math.log10(us) - this.low, 0) / (this.high - this.low);
  }

  /**
   * @param {number} share
   * @param {string} text
   */
  tick(share, text) {
    const x = this.x(share);
    const anchor = x + text.length * 3.5 > this.box.right + 8 ? 'end' : 'middle';
    this.node.append(
      svg('line', {x1: x, x2: x, y1: this.box.top, y2: this.box.bottom + 4}),
      svg('text', {x, y: this.box.bottom + 18, 'text-anchor': anchor}, text));
  }

  /** @param {Stretch} stretch What the width stands for. */
  timeTicks({from, to}) {
    const least = (to - from) / 1e6 / Math.max(this.width / 125, 3.3);
    const seconds = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600,
      900, 1800, 3600, 7200, 10800, 21600, 43200].find(each => each >= least) ?? Math.ceil(least / 86400) * 86400;
    // The part of "2026-01-05 09:14:07.120" that tells the ticks apart.
    const [first, last] = seconds < 1 ? [11, 23] : seconds < 60 ? [11, 19] :
      seconds < 21600 ? [11, 16] : seconds < 86400 ? [5, 16] : [0, 10];
    const step = seconds * 1e6;
    for (let at = Math.ceil((data.origin + from) / step) * step - data.origin; at <= to; at += step) {
      this.tick((at - from) / (to - from), timeText(at).slice(first, last));
    }
  }
}
