// String functions. Lengths and offsets count code points, as in Python, and not UTF-16 units.

export const sliceCodePoints = (text, start, end) => [...text].slice(start, end).join("");

export const truncateText = (text, maxLength) =>
  [...text].length > maxLength ? `${sliceCodePoints(text, 0, maxLength - 1)}…` : text;

/** Join the truthy `parts` with spaces, as for a class attribute. */
export const joinTruthy = (...parts) => parts.filter(Boolean).join(" ");
