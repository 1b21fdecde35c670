// Weights that make a real runtime say fixed lines. The one transformer block is all zeros, so the
// next token depends only on the last, and the output layer is a table of what follows what.
import { bool, float, gguf, int, text, uint, type Tensor } from './gguf.ts';

const WIDTH = 64;
const KINDS = { normal: 1, unknown: 2, control: 3, whole: 4, byte: 6 };
const END = 2;

/** `lines` maps the end of a prompt to the tokens of the reply. No token may occur twice. */
export function scriptedWeights(lines: Record<string, string[]>) {
  const tokens: [text: string, kind: number][] = [
    ['<unk>', KINDS.unknown],
    ['<s>', KINDS.control],
    ['<|im_end|>', KINDS.control],
    ['▁', KINDS.normal],
  ];
  for (let byte = 0; byte < 256; byte++)
    tokens.push([`<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`, KINDS.byte]);

  const follows = new Map<number, number>();
  for (const [cue, reply] of Object.entries(lines)) {
    tokens.push([cue, KINDS.whole]);
    for (const piece of reply) {
      follows.set(tokens.length - 1, tokens.length);
      tokens.push([piece.replaceAll(' ', '▁'), KINDS.normal]);
    }
  }

  // Each token with a successor has a dimension of its own. All others share one, which ends the reply.
  const embedding = tensor('token_embd', [WIDTH, tokens.length]);
  const output = tensor('output', [WIDTH, tokens.length]);
  const leading = [...follows.keys()];
  for (const token of tokens.keys()) {
    const dimension = leading.indexOf(token) + 1;
    embedding.values[token * WIDTH + dimension] = 1;
    output.values[(follows.get(token) ?? END) * WIDTH + dimension] = 10;
  }

  const norms = ['output_norm', 'blk.0.attn_norm', 'blk.0.ffn_norm'];
  const layers = ['attn_q', 'attn_k', 'attn_v', 'attn_output', 'ffn_gate', 'ffn_up', 'ffn_down'];
  return gguf(
    {
      'general.architecture': text('llama'),
      'llama.context_length': uint(16_384),
      'llama.embedding_length': uint(WIDTH),
      'llama.feed_forward_length': uint(WIDTH),
      'llama.block_count': uint(1),
      'llama.attention.head_count': uint(1),
      'llama.attention.layer_norm_rms_epsilon': float(1e-5),
      'tokenizer.ggml.model': text('llama'),
      'tokenizer.ggml.pre': text('default'),
      'tokenizer.ggml.tokens': text(tokens.map(([text]) => text)),
      'tokenizer.ggml.token_type': int(tokens.map(([, kind]) => kind)),
      'tokenizer.ggml.eos_token_id': uint(END),
      'tokenizer.ggml.add_space_prefix': bool(false),
    },
    [
      embedding,
      output,
      ...norms.map((name) => tensor(name, [WIDTH], 1)),
      ...layers.map((name) => tensor(`blk.0.${name}`, [WIDTH, WIDTH])),
    ],
  );
}

function tensor(name: string, shape: number[], value = 0): Tensor {
  return {
    name: `${name}.weight`,
    shape,
    values: new Float32Array(shape.reduce((a, b) => a * b)).fill(value),
  };
}
