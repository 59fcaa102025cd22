import type { DocumentReader } from '../../files/reader.ts';
import type { Log } from '../../infra/log.ts';
import type { Store } from '../../infra/store/store.ts';
import type { Model } from '../../models/model.ts';
import type { Budgets } from '../../platform/usage/budgets.ts';
import type { Meter } from '../../platform/usage/meter.ts';
import type { Settings } from '../../server/config/settings.ts';
import type { Tracing } from '../../server/telemetry/tracing.ts';
import type { EmbeddingIndex } from '../../tools/search/embedding-index.ts';
import type { SourceProvider } from '../../tools/sources.ts';
import type { Sandboxes } from '../scripts/sandboxes.ts';

/** What all turns share. */
export interface TurnServices {
  settings: Settings;
  store: Store;
  models: readonly [Model, ...Model[]];
  titleModel?: Model;
  embeddings?: EmbeddingIndex;
  sourcesFor: SourceProvider;
  reader: DocumentReader;
  sandboxes: Sandboxes;
  meter: Meter;
  budgets: Budgets;
  tracing?: Tracing;
  log: Log;
}
