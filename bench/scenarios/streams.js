import { strictEqual } from 'node:assert';
import { cpuMsPer, openStreams, warmUp } from '../lib/measure.js';
import { profileOf } from '../lib/profile.js';
import { figure, table } from '../lib/report.js';
import { startMocks, startTarget, withStage } from '../lib/stage.js';
import { DELTAS } from '../mocks/model.js';

export const title = '1,000 paced streams on one core';

export const run = ({ name, quick, profile, goal }) =>
  withStage(async (keep) => {
    const streams = quick ? 200 : 1000;
    const mocks = await startMocks(keep);
    const target = await keep(startTarget('turnpike', mocks));
    mocks.model.paceMs = 1;
    await warmUp([target], quick ? 500 : 4000);

    // The model and the readers share this process, and so a clock.
    const underWay = Object.create(null);
    const lags = [];
    let failures = 0;
    mocks.model.paceMs = 50;
    mocks.model.onDelta = (id) => {
      underWay[id] ??= [];
      underWay[id].push(performance.now());
    };
    // Deltas that Turnpike read together come as one event. Each is a word.
    const onEvent = (id, text) => {
      for (const _word of text.split(/(?= )/)) lags.push(performance.now() - underWay[id].shift());
    };
    const turn = () => target.turn(onEvent).catch(() => failures++);
    const cpuMs = await cpuMsPer(target, async () => (await openStreams(streams, turn)).length * DELTAS);
    if (failures === 0) strictEqual(lags.length, streams * DELTAS, 'Each delta is timed.');

    const sorted = Float64Array.from(lags).sort();
    const [p50, p99, worst] = [0.5, 0.99, 1].map((share) => sorted[Math.ceil(share * sorted.length) - 1]);
    goal(`${figure(streams)} paced streams: failures`, [failures], 0);
    goal(`${figure(streams)} paced streams: ms of delivery lag, p99`, [p99], 100);
    const row = [streams, failures, p50, p99, worst, cpuMs * 1000, (await target.ask('usage')).peakMb].map(figure);
    const profiled = profile ? await profileOf(target, name, () => openStreams(streams, turn)) : '';
    return (
      table(['Streams', 'Failed', 'Lag ms, median', 'p99', 'Worst', 'CPU µs per delta', 'Peak MB'], [row]) + profiled
    );
  });
