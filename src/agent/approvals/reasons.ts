export type RunReason = 'read_only' | 'always_allowed' | 'allowed_for_chat' | 'operator_rule' | 'page_tool';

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
  hook_refused: 'The product refused it.',
  hook_failed: 'A check that must come first has failed.',
} as const;

export type RefusalReason = keyof typeof REFUSAL_REASONS;
