// Loaded into every target. It does nothing until the driver asks.
import { Session } from 'node:inspector/promises';

const inspector = new Session();
let connected = false;
const answers = {
  usage() {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    return {
      cpuMs: (userCPUTime + systemCPUTime) / 1000,
      mb: process.memoryUsage.rss() / 2 ** 20,
      peakMb: maxRSS / 1024,
    };
  },
  async keptMb() {
    await inspector.post('HeapProfiler.collectGarbage');
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 2 ** 20;
  },
  async startProfile() {
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.start');
    return true;
  },
  stopProfile: async () => (await inspector.post('Profiler.stop')).profile,
};

process.on('message', async (question) => {
  if (question !== 'usage' && !connected) {
    inspector.connect();
    connected = true;
  }
  process.send(await answers[question]());
});
// No target outlives its driver.
process.on('disconnect', () => process.exit(1));
process.channel.unref();
