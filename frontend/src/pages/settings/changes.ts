/** The fields that were edited, so that a save keeps what someone else has changed meanwhile. */
export function changes<Values extends object>(before: Values, after: Values): Partial<Values> {
  const edited = Object.entries(after).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(before[key as keyof Values]),
  );
  return Object.fromEntries(edited) as Partial<Values>;
}
