// Color conversions for canvases and exported SVG files, which cannot resolve CSS variables.

let pixelContext = null;

/** Convert any CSS color to #rrggbb. */
export function convertToHexColor(color) {
  pixelContext ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  pixelContext.fillStyle = color;
  pixelContext.fillRect(0, 0, 1, 1);
  const channels = [...pixelContext.getImageData(0, 0, 1, 1).data.slice(0, 3)];
  return `#${channels.map((channel) => channel.toString(16).padStart(2, "0")).join("")}`;
}

const parseChannels = (hexColor) => hexColor.match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));

/** Mix two #rrggbb colors. `fraction` is the weight of `first`. */
export function mixColors(first, second, fraction) {
  const secondChannels = parseChannels(second);
  const channels = parseChannels(first).map((channel, i) =>
    Math.round(channel * fraction + secondChannels[i] * (1 - fraction)),
  );
  return `rgb(${channels})`;
}
