import assert from 'node:assert/strict';
import { byPreference } from '../../../src/core/models/preference.ts';

describe('choosing a model for sampling', () => {
  const MODELS = [
    'anthropic/claude-sonnet-5-6',
    'anthropic/claude-opus-5-6',
    'anthropic/claude-haiku-4-5',
    'ollama/gpt-oss:20b',
    'ollama/qwen3:1.7b',
  ];
  const CASES: [object, string][] = [
    [{}, 'sonnet'],
    [{ hints: [{ name: 'gemini' }, {}, { name: 'HAIKU' }, { name: 'opus' }] }, 'haiku'],
    [{ hints: [{ name: 'claude' }], costPriority: 1 }, 'haiku'],
    [{ intelligencePriority: 1 }, 'opus'],
    [{ speedPriority: 1 }, 'qwen3'],
    [{ costPriority: 1, intelligencePriority: 0.5 }, 'gpt-oss'],
  ];
  for (const [preferences, wanted] of CASES) {
    it(`takes ${wanted} for ${JSON.stringify(preferences)}`, () =>
      assert.match(byPreference(MODELS, preferences, () => ({}))[0]!, RegExp(wanted)));
  }

  it("trusts the user's ratings over a model's name", () => {
    const rated = (model: string) => (model.includes('qwen') ? { intelligence: 1 } : {});
    assert.match(byPreference(MODELS, { intelligencePriority: 1 }, rated)[0]!, /qwen/);
  });
});
