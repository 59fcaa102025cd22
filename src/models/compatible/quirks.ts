const REFUSED = /unknown|unrecognized|unsupported|not supported|unexpected|extra|not (allowed|permitted)|forbidden/i;

/** Ways in which servers differ, each known by all of these signs in the 400 that it causes. */
const SIGNS = {
  no_stream_options: [/stream_options|include_usage/],
  max_completion_tokens: [/\bmax_tokens\b/, REFUSED],
  no_output_cap: [/\bmax_completion_tokens\b/, REFUSED],
  reasoning_on_every_call: [/reasoning_content/, /passed back|missing|required/i],
  signature_on_every_call: [/missing a thought_signature/i],
  stale_history: [/tool.call.id|signature|bound to a different conversation|cannot be modified|encrypted.content/i],
  no_reasoning_back: [/\breasoning(_content|_details)?\b/, REFUSED],
  no_thinking_switch: [/\bthinking\b/, REFUSED],
  no_system_role: [/\bsystem (role|message|prompt)|developer instruction/i, /not (supported|enabled|allowed)/i],
  no_user_after_tool: [/role .?user.? after role .?tool/i],
  null_content: [/content/, /non-?empty|(not|cannot) be empty|at least 1 character/i],
};

export type Quirk = keyof typeof SIGNS;

/** The quirk, not yet allowed for, that explains a server's complaint. */
export function quirkBehind(complaint: string | undefined, allowedFor: readonly Quirk[]): Quirk | undefined {
  if (complaint === undefined) return undefined;
  const quirks = Object.keys(SIGNS) as Quirk[];
  return quirks.find((quirk) => !allowedFor.includes(quirk) && SIGNS[quirk].every((sign) => sign.test(complaint)));
}
