// Measures text on a canvas. The fonts must match those of arcs.css.

export const FONT_FAMILY = 'system-ui, "Segoe UI", "Noto Sans", sans-serif';
const FONTS = { text: `16px ${FONT_FAMILY}`, label: `600 11px ${FONT_FAMILY}`, arc: `11px ${FONT_FAMILY}` };

let measureContext = null;
let currentFontName = null;

/** Return the width of `text` in pixels. `fontName` is "text", "label" or "arc". */
export function measureText(text, fontName) {
  measureContext ??= document.createElement("canvas").getContext("2d");
  // Assigning a font parses it, which is slow.
  if (fontName !== currentFontName) {
    measureContext.font = FONTS[fontName];
    currentFontName = fontName;
  }
  return measureContext.measureText(text).width;
}
