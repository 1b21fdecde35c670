// The whole product below the editor: the gate, redaction, the log, the trace and the panel's feed.
import { Feed } from '../../../src/extension/panel/feed.ts';
import { startHost } from '../../support/host.ts';
import { cleanUp } from '../../support/scratch.ts';

const [baseUrl, server] = process.argv.slice(2);
const host = await startHost({
  servers: { s: { command: process.execPath, args: [server] } },
  maxSteps: 1000,
  override: { window: 1_000_000 },
});
Object.assign(host.settings, { baseUrl, maxTokens: Infinity, maxCost: Infinity });
const feed = new Feed((message) => void JSON.stringify(message));
host.openChats.listen(
  (change) => change.type !== 'opened' && change.type !== 'elsewhere' && feed.follow(change),
);
await host.agent.send('Go.');
console.log(process.resourceUsage().maxRSS);
await cleanUp();
