// A small real model for `npm start` and `npm run test:live`, from its publisher on Hugging Face.
import { createWriteStream, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Ollama as Client } from 'ollama';
import { copyWithText } from './gguf.ts';
import { CHATML, type Ollama } from './ollama.ts';
import { say } from './processes.ts';
import { TOOLS } from './programs.ts';

const PRE_TOKENIZER = 'tokenizer.ggml.pre';
const WEIGHTS_LINE = /^FROM (.+)$/m;

interface Candidate {
  name: string;
  repository: string;
  /** The weights come first. */
  files: [string, ...string[]];
  modelfile: string;
  flags: string[];
  /** The name of the rule that splits text into words, if Ollama's import does not find it. */
  preTokenizer?: string;
}

/** The better model first. Both have the Apache 2.0 licence. */
const CANDIDATES: Candidate[] = [
  {
    name: 'qwen2.5-1.5b-instruct',
    repository: 'Qwen/Qwen2.5-1.5B-Instruct-GGUF',
    files: ['qwen2.5-1.5b-instruct-q4_k_m.gguf'],
    modelfile: `FROM qwen2.5-1.5b-instruct-q4_k_m.gguf\nTEMPLATE """${CHATML}"""`,
    flags: [],
  },
  {
    name: 'smollm2-1.7b-instruct',
    repository: 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
    files: [
      'model.safetensors',
      'config.json',
      'tokenizer.json',
      'tokenizer_config.json',
      'special_tokens_map.json',
    ],
    // The temperature that its model card recommends.
    modelfile: 'FROM .\nPARAMETER temperature 0.2',
    flags: ['--quantize', 'q4_K_M'],
    preTokenizer: 'smollm',
  },
];

/** Gives the name of a model that this Ollama has, after downloading one if need be. */
export async function smallModel(ollama: Ollama): Promise<string> {
  const name = (await installed(ollama))[0]?.name ?? (await download(ollama));
  await correctPreTokenizers(ollama);
  return name;
}

/**
 * Ollama's import of safetensors knows only a few pre-tokenizers, and gives any other model its
 * default one, which splits text in a way that the model was not trained on. A Modelfile cannot
 * name another, so the model is made again from a corrected copy of its weights.
 */
export async function correctPreTokenizers(ollama: Ollama): Promise<void> {
  for (const { name, preTokenizer } of await installed(ollama)) {
    const { modelfile, model_info: info } = await new Client({ host: ollama.address }).show({
      model: name,
    });
    // The package declares a Map here, and gives the plain object of the response.
    if (!preTokenizer || Reflect.get(info, PRE_TOKENIZER) === preTokenizer) continue;
    const weights = WEIGHTS_LINE.exec(modelfile)?.[1];
    if (!weights) throw new Error(`Ollama does not say where the weights of ${name} are.`);
    say(`Correcting the pre-tokenizer of ${name}`);
    await inScratchFolder(async (folder) => {
      await copyWithText(weights, path.join(folder, 'model.gguf'), PRE_TOKENIZER, preTokenizer);
      await ollama.create(name, folder, modelfile.replace(WEIGHTS_LINE, 'FROM model.gguf'));
    });
  }
}

async function installed(ollama: Ollama): Promise<Candidate[]> {
  const { models } = await new Client({ host: ollama.address }).list();
  return CANDIDATES.filter(({ name }) => models.some((model) => model.name === `${name}:latest`));
}

async function download(ollama: Ollama): Promise<string> {
  const refusals: string[] = [];
  for (const candidate of CANDIDATES) {
    const { name, repository, files, modelfile, flags } = candidate;
    const weights = await fetchFile(repository, files[0]);
    if (!weights.ok) {
      refusals.push(`${repository} (HTTP ${weights.status})`);
      continue;
    }
    const gigabytes = Number(weights.headers.get('content-length')) / 1e9;
    say(`Downloading ${repository} from Hugging Face: ${gigabytes.toFixed(1)} GB`);
    await inScratchFolder(async (folder) => {
      for (const file of files) {
        const { ok, status, body } =
          file === files[0] ? weights : await fetchFile(repository, file);
        if (!ok || !body)
          throw new Error(`Cannot download ${file} of ${repository}: HTTP ${status}.`);
        await pipeline(body, createWriteStream(path.join(folder, file)));
      }
      say('Importing it into Ollama, which can take a few minutes');
      await ollama.create(name, folder, modelfile, ...flags);
    });
    return name;
  }
  throw new Error(`Hugging Face refused ${refusals.join(' and ')}.`);
}

/** The folder is beside the models, because the system's temporary one may be too small for them. */
async function inScratchFolder(use: (folder: string) => Promise<void>): Promise<void> {
  const folder = path.join(TOOLS, 'download');
  mkdirSync(folder, { recursive: true });
  await use(folder).finally(() => rmSync(folder, { recursive: true, force: true }));
}

function fetchFile(repository: string, file: string): Promise<Response> {
  const hub = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
  return fetch(`${hub}/${repository}/resolve/main/${file}`).catch((error: unknown) => {
    throw new Error(`Cannot reach Hugging Face: ${String((error as Error).cause ?? error)}.`);
  });
}
