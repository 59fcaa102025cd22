export type RunReason = 'read_only' | 'always_allowed' | 'allowed_for_chat' | 'operator_rule' | 'page_tool';

/** Why a card appears, in the words that it shows. */
export const ASK_REASONS = {
  write: 'This tool can change things.',
  app_tool: 'This tool belongs to a third-party app, which will receive these arguments.',
  confirmation_required: 'This tool asks for confirmation every time.',
  operator_rule: 'This tool is set to ask every time.',
  tool_changed: 'This tool has changed since you last saw it.',
  unknown_outcome: 'An earlier call to this tool may or may not have gone through, so this one could repeat it.',
  cross_app_write: "An app's answer in this chat may have led the assistant to make this change.",
  cross_app_data: "An app's answer in this chat may have led the assistant to send data from elsewhere to an app.",
} as const;

export type AskReason = keyof typeof ASK_REASONS;

/** Why a call is refused, as the model and the visitor are told. */
export const REFUSAL_REASONS = {
  visitor_revoked: "The user's access has been revoked.",
  tenant_suspended: 'The assistant is suspended for this account.',
  app_unavailable: 'The app has been uninstalled, suspended or moved.',
  writes_paused: 'All changes through the assistant are paused for now.',
  hidden: 'This tool is not available.',
  outside_policy: 'This tool is not available to this user.',
  not_on_channel: 'This tool is not available without a user at the screen.',
  needs_approval: 'This tool needs approval, and no user is at the screen to give it.',
} as const;

export type RefusalReason = keyof typeof REFUSAL_REASONS;
