import path from 'node:path';
import { Ollama } from 'ollama';
import { pinnedOllama, startOllama } from '../../scripts/ollama.ts';
import { startDaemon, which } from '../../scripts/processes.ts';
import { condaPackage, TOOLS } from '../../scripts/programs.ts';
import { smallModel } from '../../scripts/weights.ts';
import { DEFAULT_CLAUDE } from '../../src/extension/models/providers.ts';
import { deadAddress, defer } from '../support/scratch.ts';

export interface Runtime {
  model: string;
  baseUrl: string;
  key?: string;
}

export async function realOllama() {
  const ollama = await startOllama(await pinnedOllama(), path.join(TOOLS, 'ollama-home'));
  defer(() => ollama.stop());
  const name = await smallModel(ollama);
  return { name, model: `ollama/${name}`, baseUrl: ollama.address, key: undefined };
}

export const RUNTIMES: Record<string, () => Promise<Runtime | undefined>> = {
  Ollama: realOllama,

  async 'llama.cpp'() {
    const { name, baseUrl: host } = await realOllama();
    const weights = /^FROM (.*)/m.exec(
      (await new Ollama({ host }).show({ model: name })).modelfile,
    )![1]!;
    const server = path.join(await condaPackage('llama.cpp', '9222', 'cpu*'), 'bin/llama-server');
    const baseUrl = await deadAddress();
    const flags = `--offline --host 127.0.0.1 --port ${new URL(baseUrl).port} -c 8192 -np 1 --temp 0.2 --alias ${name}`;
    const daemon = await startDaemon(
      [server, '-m', weights, ...flags.split(' ')],
      /server is listening/,
      { env: {} },
    );
    defer(() => daemon.stop());
    return { model: `openai/${name}`, baseUrl, key: undefined };
  },

  // A variable of its own, so that a key which is merely lying in the shell is never spent.
  Anthropic() {
    const key = process.env.ROOTBOUND_LIVE_ANTHROPIC_KEY;
    if (!key) console.log('    Skipped: set ROOTBOUND_LIVE_ANTHROPIC_KEY to run these.');
    return Promise.resolve(
      key ? { model: DEFAULT_CLAUDE, baseUrl: 'https://api.anthropic.com', key } : undefined,
    );
  },
};

/** Has uv on its PATH, and this machine's certificates for reaching the package registries. */
export async function onlineMachine() {
  const uv = which('uvx') ? '' : `${path.join(await condaPackage('uv', '0.9'), 'bin')}:`;
  const certificates = Object.entries(process.env).filter(([name]) =>
    /^(SSL_CERT_|NODE_EXTRA_CA)/.test(name),
  );
  return { env: { ...Object.fromEntries(certificates), PATH: uv + process.env.PATH! } };
}
