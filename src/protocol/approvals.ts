export type Decision = 'approve' | 'deny' | 'approve_for_chat' | 'always_allow' | 'approve_for_task';

/** Why a card appears, in the words that it shows. */
export const ASK_REASONS = {
  write: 'This tool can change things.',
  app_tool: 'This tool belongs to a third-party app, which will receive these arguments.',
  confirmation_required: 'This tool asks for confirmation every time.',
  operator_rule: 'This tool is set to ask every time.',
  hook: 'This call needs your approval.',
  tool_changed: 'This tool has changed since you last saw it.',
  unknown_outcome: 'An earlier call to this tool may or may not have gone through, so this one could repeat it.',
  cross_app_write: "An app's answer in this chat may have led the assistant to make this change.",
  cross_app_data: "An app's answer in this chat may have led the assistant to send data from elsewhere to an app.",
  untrusted_text:
    'The assistant has read text that an outsider could have written, which may have led it to make this call.',
  repeated_call: 'The assistant has already made this very call for this message, so this one would repeat it.',
  restored: 'The assistant was restored from a backup, so this call may already have run.',
} as const;

export type AskReason = keyof typeof ASK_REASONS;
