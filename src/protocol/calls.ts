import type { Json, JsonObject } from '../util/json.ts';
import type { AskReason, Decision } from './approvals.ts';
import type { SourceKind } from './sources.ts';

/** How a card shows an argument. Like the argument, it may come from a third party. */
export interface Label {
  title?: string;
  /** The value in words, such as "$7.50". It says all that the value does. */
  text?: string;
  /** For an object or a list, by name or index. */
  fields?: Record<string, Label>;
}

/** A call as events and histories show it. */
export interface CallView {
  toolCallId: string;
  toolName: string;
  title: string;
  /** The script that made this call. */
  parentCallId?: string;
  target: 'backend' | 'frontend';
  source?: { kind: SourceKind; name: string };
  /** Where a frontend call goes that is not for the host's own page. Present only while that page is to run it. */
  appPage?: { installationId: string; tool: string };
  input: JsonObject;
  confirmation?: 'required';
  reason?: AskReason;
  /** `reason` as an English sentence. */
  explanation?: string;
  /**
   * The names of the untrusted text that the assistant had read: tools' titles, or files. With a reason such as `write`,
   * it means that Always allow would not have spared this card. Outsiders may have chosen these names.
   */
  untrustedText?: string[];
  /** The tool's own words for this call. A third party's come after its name, as a claim. */
  summary?: string;
  /** By argument name. An argument that has none is shown as it is. */
  labels?: Record<string, Label>;
  /** Plain sentences about what the call will do, from a built-in tool. */
  details?: string[];
  /** The decisions on offer. Absent once the card is closed. */
  choices?: Decision[];
  expiresAt?: string;
  decision?: Decision;
}

export interface ResultView {
  toolCallId: string;
  toolName: string;
  /** Turnpike's own verdict, which a tool cannot fake the way it can shape `output`. */
  status: 'ok' | 'failed' | 'unknown' | 'denied' | 'not_run';
  output: Json;
  /** Why Turnpike refused a call that was `not_run`, such as `writes_paused`. */
  refusal?: string;
  /** The length of the whole result, if `output` is only its start. */
  cutFrom?: number;
  parentCallId?: string;
  /** The server's own interface for this result. `GET /sveda/views/{id}` gives what it takes to show it. */
  view?: { id: string; resourceUri: string };
  renderHint?: 'resource_links';
  renderData?: { links: JsonObject[] };
}
