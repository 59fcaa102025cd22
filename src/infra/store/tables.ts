import type { Channel } from '../../tools/traits.ts';
import type { AppTables } from './migrations/apps.ts';
import type { ConnectorTables } from './migrations/connectors.ts';
import type { ConsoleTables } from './migrations/console.ts';
import type { ContinuityTables } from './migrations/continuity.ts';
import type { ConversationTables } from './migrations/conversations.ts';
import type { DocumentTables } from './migrations/documents.ts';
import type { FileTables } from './migrations/files.ts';
import type { KnowledgeTables } from './migrations/knowledge.ts';
import type { OAuthTables } from './migrations/oauth.ts';
import type { OutboxTables } from './migrations/outbox.ts';
import type { ReplicaTables } from './migrations/replicas.ts';
import type { TaskTables } from './migrations/tasks.ts';
import type { UsageTables } from './migrations/usage.ts';
import type { WorkbenchTables } from './migrations/workbench.ts';

/** Times are Unix milliseconds, flags are 0 or 1, and free text is stored as JSON, which has no NUL. */
export interface Tables
  extends AppTables,
    ConnectorTables,
    ConsoleTables,
    ContinuityTables,
    ConversationTables,
    DocumentTables,
    FileTables,
    KnowledgeTables,
    OAuthTables,
    OutboxTables,
    TaskTables,
    UsageTables,
    WorkbenchTables,
    ReplicaTables {
  schema_version: { version: number };
  deployment: { id: 1; writes_paused: number };
  tenants: { id: string; name: string | null; instructions: string | null; suspended: number; writes_paused: number };
  visitors: {
    tenant_id: string;
    id: string;
    /** The claims of the latest mint, or JSON null if the visitor has been revoked since. */
    claims: string;
    minted_at: number;
    /** Tokens from an earlier epoch are revoked. */
    epoch: number;
    /** A random number drawn when the row is made, so that tokens from before an erasure do not fit a later row. */
    generation: number;
    /** URL and token of the host's MCP server, encrypted. */
    host_server: string | null;
    host_server_expires_at: number | null;
    /** A list of `Note`, or null for none. */
    notes: string | null;
    /** The visitor's token for the host's APIs, encrypted. */
    api_token: string | null;
    api_token_expires_at: number | null;
  };
  chats: {
    key: string;
    tenant_id: string;
    visitor_id: string;
    id: string;
    title: string;
    preview: string;
    tokens_used: number;
    /** Null if any model's price was unknown. */
    cost_usd: number | null;
    failed: number;
    version: number;
    /** A chat that began without a screen stays out of the list until its visitor writes in it. */
    channel: Channel;
    memory: string;
    /** The turn that may write to this chat, until `held_until`. */
    holder: string | null;
    held_until: number;
    created_at: number;
    updated_at: number;
  };
  entries: { chat_key: string; seq: number; user_message_id: string | null; body: string };
  grants: {
    id: string;
    tenant_id: string;
    /** `visitor:<id>`, `chat:<key>` or `app:<installation>`. */
    holder: string;
    source_id: string;
    tool: string;
    binding: string;
    given_by: string;
    /** What lists show: source, title and chat. */
    label: string;
    created_at: number;
  };
  audit: {
    call_id: string;
    tenant_id: string;
    visitor_id: string;
    chat_id: string;
    /** Null in rows from before these two were kept. `tool` is also null if no source had it. */
    chat_key: string | null;
    tool: string | null;
    /** The app that the call was for, if any. */
    client_id: string | null;
    outcome: string;
    body: string;
    created_at: number;
    updated_at: number;
  };
  content_reports: { id: string; tenant_id: string; visitor_id: string; body: string; created_at: number };
}
