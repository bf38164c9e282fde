// JSON merge patches, as in RFC 7396.

export const isObject = value => typeof value === "object" && value !== null && !Array.isArray(value);

/** Two patches as one. Where both give a value, the later wins. */
export function combine(earlier, later) {
  if (!isObject(earlier) || !isObject(later)) return later;
  const fields = new Map(Object.entries(earlier));
  for (const [name, value] of Object.entries(later)) fields.set(name, combine(fields.get(name), value));
  return Object.fromEntries(fields);
}

function withoutNulls(value) {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null).map(([name, each]) => [name, withoutNulls(each)]));
}

/** The document with the patch applied. */
export const apply = (document, patch) => withoutNulls(combine(document, patch));

/** The patch that puts a flat object in the place of another, and leaves none of that one's fields. */
export const replacing = (old, fields) => ({...Object.fromEntries(Object.keys(old ?? {}).map(name => [name, null])), ...fields});
