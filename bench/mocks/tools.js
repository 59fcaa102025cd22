const SCOPE = "It covers only the shop that the user is signed in to. Amounts are in the shop's currency.";

/** A target may offer tools of its own beside these. */
export const isMockTool = ({ description }) => description.endsWith(SCOPE);

const text = (description) => ({ type: 'string', description });

/** Five tools for each noun, of the size that products write them: thirty come to 18 kB. */
export function toolsFor(nouns) {
  return nouns.flatMap((noun) => {
    const id = text(`The id of the ${noun}, as shown in the dashboard and returned by list_${noun}s.`);
    const note = { ...text(`A note for the staff, kept in the history of the ${noun}.`), maxLength: 500 };
    const status = {
      ...text(`The stage that the ${noun} has reached.`),
      enum: ['draft', 'open', 'closed', 'archived'],
    };
    const tags = { type: 'array', items: { type: 'string' }, description: 'Labels that the staff use for filtering.' };
    const limit = { type: 'integer', minimum: 1, maximum: 100, description: 'How many to return. The default is 20.' };
    const fields = { ...tags, description: 'The fields to return. All of them, if this is left out.' };
    const tool = (name, readOnlyHint, purpose, properties, required) => ({
      name,
      description: `${purpose} ${SCOPE}`,
      inputSchema: { type: 'object', properties, required, additionalProperties: false },
      annotations: { readOnlyHint },
    });
    return [
      tool(`get_${noun}`, true, `Reads one ${noun}, with its status and totals.`, { id, fields }, ['id']),
      tool(`list_${noun}s`, true, `Lists ${noun}s, the newest first.`, { status, tags, limit }, []),
      tool(`create_${noun}`, false, `Adds a new ${noun}.`, { title: text('A short name.'), status, note }, ['title']),
      tool(`update_${noun}`, false, `Changes the given fields of one ${noun}.`, { id, status, tags, note }, ['id']),
      tool(`delete_${noun}`, false, `Removes one ${noun} for good.`, { id, note }, ['id']),
    ];
  });
}
