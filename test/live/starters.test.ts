// The starters of Add Server, with exactly the entries that it writes. Each does its main job with
// default arguments, before and after an upgrade. GitHub's is hosted, and not run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { findChromium } from '../../scripts/programs.ts';
import { starters } from '../../src/mcp/config/starters.ts';
import { startHost } from '../support/host.ts';
import { listen, scratch } from '../support/scratch.ts';
import { onlineMachine } from './runtimes.ts';
import { acceptChanges } from '../support/choices.ts';

type Step = [tool: string, args: Record<string, unknown>, expected: RegExp];

const PAGE = '<!doctype html><title>天気</title><article><p>明日は晴れ。</p></article>';
const FACT = { name: '花子', entityType: 'person', observations: ['紅茶が好き'] };

/** An earlier version of each starter, and what it does first and then after the upgrade. */
const JOBS: Record<string, { earlier: string; steps: (at: string, url: string) => Step[] }> = {
  files: {
    earlier: '2026.1.14',
    steps: (at) => [
      ['write_file', { path: `${at}/b.txt`, content: '日本語' }, /created "b\.txt"/],
      ['read_text_file', { path: `${at}/b.txt` }, /日本語/],
    ],
  },
  git: {
    earlier: '2026.10.10',
    steps: (at) => [['git_status', { repo_path: at }, /a\.txt/]],
  },
  fetch: { earlier: '2026.10.19', steps: (_, url) => [['fetch', { url }, /^明日は晴れ。$/m]] },
  memory: {
    earlier: '2026.1.26',
    steps: () => [
      ['create_entities', { entities: [FACT] }, /花子/],
      ['search_nodes', { query: '花子' }, /紅茶が好き/],
    ],
  },
  browser: {
    earlier: '0.0.85',
    steps: (_, url) => [['browser_navigate', { url }, /Page Title: 天気/]],
  },
};

describe('the starters, confined', function () {
  this.timeout(600_000);

  for (const { name, source, entry } of starters().filter(({ entry }) => 'command' in entry)) {
    it(name, async () => {
      const at = scratch({ 'a.txt': '' });
      execFileSync('git', ['init', '--quiet'], { cwd: at });
      const site = await listen(({ url }, response) =>
        url === '/'
          ? response.setHeader('content-type', 'text/html; charset=utf-8').end(PAGE)
          : response.writeHead(404).end(),
      );
      const page = new URL(site.url.replace('127.0.0.1', 'localhost'));
      // The browser server looks for Chrome, and a test machine has only Chromium.
      const env =
        name === 'browser' ? { PLAYWRIGHT_MCP_EXECUTABLE_PATH: await findChromium() } : {};
      const host = await startHost({ folders: [at], machine: await onlineMachine() });
      const asked = new Set<string>();
      host.openChats.listen(() => {
        for (const card of host.agent.chat.live.questions) {
          const isPage = card.type === 'host' && card.host === page.host;
          asked.add(card.type === 'host' ? card.host : card.type);
          host.agent.chat.answer(card.id, { type: isPage ? 'host' : 'deny' });
        }
      });

      const { earlier, steps } = JOBS[name]!;
      const job = steps(at, page.href);
      for (const [version, [tool, args, expected]] of [
        [source.replace(/[\d.]+$/, earlier), job[0]!],
        [source, job.at(-1)!],
      ] as const) {
        const pinned = JSON.parse(JSON.stringify(entry).replace(source, version)) as object;
        host.settings.servers = { s: { ...pinned, env } };
        const server = await host.servers.ready('s');
        acceptChanges(host);
        const { outcome, text } = await host.call(`s__${tool}`, args);
        assert.match(text, expected, `${version}: ${text}\n${host.log.join('\n')}`);
        assert.deepEqual([outcome, server.confinementStatus], ['ok', 'confined']);
      }
      assert.deepEqual(host.servers.all[0]!.listing?.warnings, []);
      // Chromium asks for Google's hosts by itself.
      if (name !== 'browser') assert.deepEqual([...asked], name === 'fetch' ? [page.host] : []);
    });
  }
});
