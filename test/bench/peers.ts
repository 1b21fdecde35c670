import fs from 'node:fs';
import path from 'node:path';
import { run, say } from '../../scripts/processes.ts';
import { TOOLS } from '../../scripts/programs.ts';

export const PEERS = path.join(TOOLS, 'bench');

/** They stay out of the main install, and their install scripts do not run. */
export async function installPeers() {
  const wanted = fs.readFileSync(path.join(import.meta.dirname, 'peers.json'), 'utf8');
  const stamp = path.join(PEERS, '.installed');
  if (fs.existsSync(stamp) && fs.readFileSync(stamp, 'utf8') === wanted) return;
  say('Installing the peers into .tools/bench');
  fs.mkdirSync(PEERS, { recursive: true });
  fs.writeFileSync(path.join(PEERS, 'package.json'), wanted);
  await run(['npm', 'install', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], {
    cwd: PEERS,
  });
  fs.writeFileSync(stamp, wanted);
}
