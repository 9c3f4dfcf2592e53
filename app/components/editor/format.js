// Formats types, arguments and counts as text.

export const formatType = (type) => type.replaceAll("_", " ");

/** Format an argument as in an .a2 file, such as `Role2:T4`. Operations identify arguments by this string. */
export const formatArgument = ({ role, target }) => `${role}:${target}`;

export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? singular : plural}`;
