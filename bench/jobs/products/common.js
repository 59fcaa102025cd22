export const INSTRUCTIONS = "You are the assistant in a shop's dashboard.";
export const MAX_STEPS = 30;
/** Each search gives this many tools, in every product that lets the developer choose. */
export const FINDS = 3;

export const needsApproval = ({ annotations }) => !annotations.readOnlyHint;

/**
 * A peer gets the tools as plain functions, so no MCP wrapper adds to its results. With `scripts`, an attachment is one
 * more tool.
 */
export function toolsOf({ tools, carrierTools = [], turns: [{ file }] }, { scripts }) {
  const readRows = {
    name: 'read_rows',
    description: 'Gives the rows of the attached workbook, as objects by header.',
    inputSchema: { type: 'object', properties: {} },
    annotations: { readOnlyHint: true },
    run: () => file.rows,
    alwaysLoaded: true,
  };
  return [...tools, ...carrierTools, ...(file && scripts ? [readRows] : [])];
}

/** No peer reads workbooks. Its developer pastes the rows as CSV, or only their headers where a script can read the rest. */
export function promptOf({ prompt, file }, { scripts }) {
  if (!file) return prompt;
  const lines = [Object.keys(file.rows[0]), ...(scripts ? file.rows.slice(0, 3) : file.rows).map(Object.values)];
  return `${file.name}:\n${lines.join('\n')}\n\n${prompt}`;
}
