import type { Settings } from '../config/settings.ts';
import type { Log } from '../log.ts';
import type { Model } from '../models/model.ts';
import type { Meanings } from '../search/meanings.ts';
import type { Store } from '../store/store.ts';
import type { Tracing } from '../telemetry/tracing.ts';
import type { SourcesFor } from '../tools/sources.ts';
import type { Budgets } from '../usage/budgets.ts';
import type { Meter } from '../usage/meter.ts';

/** What all turns share. */
export interface TurnServices {
  settings: Settings;
  store: Store;
  models: readonly [Model, ...Model[]];
  titleModel?: Model;
  meanings?: Meanings;
  sourcesFor: SourcesFor;
  meter: Meter;
  budgets: Budgets;
  tracing?: Tracing;
  log: Log;
}
