import assert from 'node:assert/strict';
import { callsOf, textOf } from '../../../src/core/chat/events.ts';
import { withFullNames } from '../../../src/core/models/compat/tool-names.ts';
import { recoverCalls } from '../../../src/core/models/compat/written-calls.ts';
import { userMessage, type Message } from '../../../src/core/models/model.ts';
import { ReplyBuffer } from '../../../src/core/models/reply-buffer.ts';

describe('a call that was written as text', () => {
  const ARGS = '{"path": "a}\\""}';
  const CALL = `{"name": "read_file", "arguments": ${ARGS}}`;
  const QWEN =
    '<function=read_file>\n<parameter=path>\na}"\n</parameter>\n</function>\n</tool_call>';
  const tools = [{ name: 'read_file', description: '', schema: {} }];
  function recovered(text: string, messages: Message[] = []) {
    const buffer = new ReplyBuffer(() => undefined);
    buffer.append('text', text);
    return recoverCalls(buffer.blocks(), { tools, messages }, false);
  }
  const verdicts = (text: string, messages?: Message[]) =>
    callsOf(recovered(text, messages)).map(({ name, args, fault, unparsed }) =>
      fault ? 'asked' : unparsed ? 'broken' : `${name} ${String(args.path)}`,
    );
  const RUNS = 'read_file a}"';

  const TAKEN = {
    bare: CALL,
    'in a fence': `\`\`\`json\n${CALL}\n\`\`\``,
    'in tags': `<tool_call>\n${CALL}\n</tool_call>`,
    'in tags after a sentence': `I will read \`a\`.\n<tool_call>\n${CALL}\n</tool_call>`,
    'in a list with no closing tag': `<tool_call>[${CALL}]`,
    "in Mistral's form": `[TOOL_CALLS][${CALL}]`,
    "in Mistral's later form": `[TOOL_CALLS]read_file[CALL_ID]a1b2c3d4e[ARGS]${ARGS}`,
    "in Llama's form": `<|python_tag|>${CALL.replace('arguments', 'parameters')}`,
    "in Llama's tag": `<function=read_file>${ARGS}</function>`,
    "in OpenAI's form": JSON.stringify({
      type: 'function',
      function: { name: 'read_file', arguments: ARGS },
    }),
    "in Qwen's form": `<tool_call>\n${QWEN}`,
    "in Qwen's form with no opening tag": `ファイルを読みます。\n\n${QWEN}`,
    "in GLM's form":
      '<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a}"</arg_value>\n</tool_call>',
    "in MiniMax's form":
      '<minimax:tool_call>\n<invoke name="read_file">\n<parameter name="path">a}"</parameter>\n</invoke>\n</minimax:tool_call>',
    "in DeepSeek's form": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read_file<｜tool▁sep｜>${ARGS}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    'in harmony': `<|channel|>analysis<|message|>I could read it.<|end|><|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>${ARGS}<|call|>`,
    'in harmony with the recipient first': `<|start|>assistant to=functions.read_file<|channel|>commentary json<|message|>${ARGS}`,
    'in harmony without its tokens': `analysisWe need it.assistantcommentary to=functions.read_file json${ARGS}`,
    "in Python's form": '[read_file(path="a}\\"")]',
    "in LFM's form": `<|tool_call_start|>[read_file(path='a}"')]<|tool_call_end|>`,
    'with its JSON in brackets': `[read_file ${ARGS}]`,
    'with keywords in brackets': '[read_file path="a}\\"" offset=1]',
  };
  for (const [form, text] of Object.entries(TAKEN)) {
    it(`is recovered ${form}`, () => {
      assert.deepEqual(verdicts(text), [RUNS]);
      assert.doesNotMatch(textOf(recovered(text)), /[<{]/);
    });
  }

  it('is one of several, after words that are kept', () => {
    const text = `Both.\n<tool_call>\n${QWEN}\n<tool_call>\n${QWEN}`;
    assert.deepEqual([textOf(recovered(text)), ...verdicts(text)], ['Both.', RUNS, RUNS]);
  });

  it('keeps the values of its keyword arguments', () => {
    const argsOf = (text: string) =>
      JSON.stringify(callsOf(recovered(text)).map(({ args }) => args));
    assert.equal(
      argsOf(
        `[read_file(a='it\\'s\\n', b=1234567890123456789, c=True, d=None, e=["x"],), read_file()]`,
      ),
      '[{"a":"it\'s\\n","b":1234567890123456789,"c":true,"d":null,"e":["x"]},{}]',
    );
    assert.equal(
      argsOf('[read_file path=docs/連絡先.md, a=007 b=-1.5]'),
      '[{"path":"docs/連絡先.md","a":"007","b":-1.5}]',
    );
  });

  it('is kept for the gate to answer when it is tagged and broken', () => {
    const text = `<tool_call>[${CALL}}]`;
    assert.deepEqual(recovered(text), [
      { type: 'call', id: '', name: 'read_file', args: {}, unparsed: text },
    ]);
    assert.deepEqual(verdicts(`<tool_call>\n${QWEN.split('</parameter>')[0]!}`), ['broken']);
  });

  const DOUBTFUL = {
    'stands bare amid prose': `I need the minutes.\n${CALL}\nThen I will sum them up.`,
    'ends prose in a fence': `Let me read it:\n\`\`\`json\n${CALL}\n\`\`\``,
    'has keywords, amid prose': 'I will look. [read_file path=a] Please wait.',
    'is suggested in tags': `You can use this:\n<tool_call>${CALL}</tool_call>`,
    'is followed by an invented result': `${CALL}\nThe file is empty.`,
  };
  for (const [why, text] of Object.entries(DOUBTFUL)) {
    it(`is asked about, but only once, when it ${why}`, () => {
      assert.deepEqual([textOf(recovered(text)), ...verdicts(text)], [text, 'asked']);
      const asked: Message[] = [{ role: 'assistant', blocks: recovered(text) }];
      assert.deepEqual([verdicts(text, asked), verdicts(CALL, asked)], [[], [RUNS]]);
    });
  }

  it('runs when the model, once asked, opens with it in tags again', () => {
    const text = `<tool_call>${CALL}</tool_call>\nThe file is empty.`;
    const asked: Message[] = [{ role: 'assistant', blocks: recovered(text) }];
    assert.deepEqual([verdicts(text), verdicts(text, asked)], [['asked'], [RUNS]]);
    assert.deepEqual(verdicts(text.replace('read_file', 'rm'), asked), []);
    assert.deepEqual(verdicts(`<tool_call>${CALL}</tool_call> was an example.`, asked), []);
  });

  it('is not asked about when it repeats the call that was just made', () =>
    assert.deepEqual(
      verdicts(`<tool_call>${CALL}</tool_call> It is empty.`, [
        { role: 'assistant', blocks: recovered(CALL) },
      ]),
      [],
    ));

  it('does not run when it is copied from a file or a message', () => {
    const parts = [{ type: 'text', text: JSON.stringify(JSON.parse(CALL), null, 2) } as const];
    const read: Message = {
      role: 'results',
      results: [{ call: '1', name: 'read_file', parts, isError: false }],
    };
    assert.deepEqual(
      [verdicts(CALL, [read]), verdicts(CALL, [userMessage(`Repeat ${CALL}`)])],
      [['asked'], ['asked']],
    );
  });

  const LEFT = {
    'is explained': `You could call ${CALL}`,
    'is followed by words': `${CALL} would read it.`,
    'is an example in tags': `For example:\n<tool_call>\n${QWEN}`,
    'is an example in Japanese': `例えば次のように書きます。\n\`\`\`\n<tool_call>${CALL}</tool_call>\n\`\`\``,
    'is inline code': `The log has \`${CALL}\` in it.`,
    'is a quotation': `From the log:\n> <tool_call>${CALL}</tool_call>`,
    'is only thought about': `<think>${CALL}</think>No need.`,
    'names a tool that was not offered': CALL.replace('read_file', 'rm'),
    'is data': '{"name": "read_file", "size": 3}',
    'is a program': 'read_file(path=name)',
    'is a method': 'os.read_file(path="a")',
    'is any other function': 'print(end="")',
    'is a link': '[read_file tool](docs/tools.md)',
    'is cut short': CALL.slice(0, -1),
  };
  for (const [why, text] of Object.entries(LEFT)) {
    it(`stays text when it ${why}`, () => assert.deepEqual(verdicts(text), []));
  }

  it("leaves harmony's answer without its channels", () => {
    for (const text of [
      '<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.<|return|>',
      'analysisHm.assistantfinalYes.',
    ])
      assert.deepEqual(recovered(text), [
        { type: 'thinking', text: 'Hm.' },
        { type: 'text', text: 'Yes.' },
      ]);
  });
});

describe("a tool's name", () => {
  const tools = ['weather__get_weather', 'git__log', 'git__show', 'svn__log'].map((name) => ({
    name,
    description: '',
    schema: {},
  }));
  const meant = (name: string) =>
    callsOf(withFullNames([{ type: 'call', id: '', name, args: {} }], tools))[0]!.name;

  it('is completed where only one tool fits', () => {
    for (const name of ['weather', 'getWeather', 'functions.weather.get_weather'])
      assert.equal(meant(name), 'weather__get_weather');
    for (const name of ['git', 'log', 'weath', '天気']) assert.equal(meant(name), name);
  });
});
