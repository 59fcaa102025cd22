export type Decision = 'approve' | 'deny' | 'approve_for_chat' | 'always_allow' | 'approve_for_task';

/** Why a card appears, in the words that it shows. */
export const ASK_REASONS = {
  write: 'Nothing changes until you approve.',
  app_tool: 'A third-party app will receive these details.',
  confirmation_required: 'This needs your approval every time.',
  operator_rule: 'This is set to need your approval every time.',
  hook: 'This needs your approval.',
  tool_changed: 'This action has changed since you last saw it.',
  unknown_outcome: 'An earlier attempt may or may not have gone through, so this one could repeat it.',
  cross_app_write: "An app's answer in this chat may have led the assistant to make this change.",
  cross_app_data: "An app's answer in this chat may have led the assistant to send data from elsewhere to an app.",
  untrusted_text: 'The assistant has read text that an outsider could have written, which may have led it to do this.',
  repeated_call: 'The assistant has already done this very thing for this message, so this would repeat it.',
  view_call: 'The view asks to make this call. The assistant did not ask for it.',
  restored: 'The assistant was restored from a backup, so this may already have been done.',
} as const;

export type AskReason = keyof typeof ASK_REASONS;
