// Gives `npm start` a model when the user has none.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import { findOllama, startOllama } from './ollama.ts';
import { ROOT, say } from './processes.ts';
import { TOOLS } from './programs.ts';
import { correctPreTokenizers, smallModel } from './weights.ts';

type Settings = Record<string, string | undefined>;

/** Resolves to the model's name, when it has had to provide one. */
export async function ensureModel(profile: string): Promise<string | undefined> {
  const files = ['User', 'Machine'].map((scope) =>
    path.join(profile, 'data', scope, 'settings.json'),
  );
  const [user = {}, machine = {}] = files.map((file) =>
    existsSync(file) ? (parse(readFileSync(file, 'utf8')) as Settings | undefined) : {},
  );
  const settings = { ...defaults(), ...user, ...machine };
  const chosen = settings['rootbound.model'];
  if (chosen ? !chosen.startsWith('ollama/') : process.env.ANTHROPIC_API_KEY) return;

  const address = settings['rootbound.ollama.baseUrl'] ?? '';
  if (await answers(address)) return;
  if (!chosen && (await answers(settings['rootbound.lmstudio.baseUrl'] ?? ''))) return;

  say('No API key is set and no local runtime is running. Starting Ollama');
  const ollama = await startOllama(
    await findOllama(),
    path.join(TOOLS, 'ollama-home'),
    new URL(address).host,
  );
  if (chosen) {
    await correctPreTokenizers(ollama);
    return;
  }
  const model = `ollama/${await smallModel(ollama)}`;
  say(`The model is ${model}. It is small: choose a larger one in the panel for real work`);
  return model;
}

function defaults(): Settings {
  const { contributes } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8')) as {
    contributes: { configuration: { properties: Record<string, { default?: string }> } };
  };
  return Object.fromEntries(
    Object.entries(contributes.configuration.properties).map(([key, value]) => [
      key,
      value.default,
    ]),
  );
}

function answers(address: string): Promise<boolean> {
  return fetch(address, { signal: AbortSignal.timeout(2000) }).then(
    () => true,
    () => false,
  );
}
