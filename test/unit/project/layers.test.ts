import assert from 'node:assert/strict';
import { ESLint } from 'eslint';
import typescript from 'typescript';
import ts from 'typescript-eslint';
import { ROOT } from '../../../scripts/processes.ts';
import fs from 'node:fs';
import path from 'node:path';

describe('the import rules', () => {
  const eslint = new ESLint({
    cwd: ROOT,
    overrideConfig: ts.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => /no-restricted-(imports|paths)$/.test(ruleId),
  });

  const CASES = [
    ['src/core/agent/a.ts', "import 'vscode'", false],
    ['src/extension/a.ts', "import 'vscode'", true],
    ['src/core/tools/a.ts', "import '../agent/loop.ts'", false],
    ['src/core/tools/a.ts', "import '../models/model.ts'", false],
    ['src/core/tools/files/a.ts', "import '../../permissions/rules.ts'", true],
    ['src/mcp/a.ts', "import '../core/chat/events.ts'", false],
    ['src/sandbox/a.ts', "import '../mcp/host.ts'", false],
    ['src/sandbox/a.ts', "import '@modelcontextprotocol/client'", false],
    ['src/base/a.ts', "import '../sandbox/plan.ts'", false],
    ['src/core/core.ts', "import '../extension/settings.ts'", false],
    ['src/core/agent/a.ts', "import '../core.ts'", false],
    ['src/cli/a.ts', "import '../core/core.ts'", true],
    ['src/cli/a.ts', "import 'vscode'", false],
    ['src/cli/a.ts', "import '../extension/settings.ts'", false],
    ['src/extension/a.ts', "import '../cli/run.ts'", false],
    ['src/core/core.ts', "import '../cli/run.ts'", false],
    ['src/webview/a.ts', "import '../base/json.ts'", true],
    ['src/extension/a.ts', "import '../webview/protocol.ts'", true],
    ['src/extension/a.ts', "import '../webview/reducer.ts'", false],
    ['src/webview/a.ts', "import { textOf } from '../core/chat/events.ts'", false],
    ['src/webview/a.ts', "import type { Part } from '../core/chat/events.ts'", true],
    ['src/webview/a.ts', "import type { Tool } from '../core/tools/tool.ts'", false],
  ] as const;
  for (const [filePath, code, allowed] of CASES) {
    it(`${allowed ? 'allow' : 'forbid'} ${code} in ${filePath}`, async () => {
      const [result] = await eslint.lintText(code, { filePath });
      assert.deepEqual(
        result!.messages.map(({ message }) => message.includes('Imports only run downwards')),
        allowed ? [] : [true],
      );
    });
  }

  // ESLint's rule for cycles leaves out the imports of types.
  it('form no cycle, not even of types', () => {
    const cleared = new Set<string>();
    const cycles: string[] = [];
    function visit(file: string, way: string[]) {
      if (way.includes(file)) cycles.push([...way.slice(way.indexOf(file)), file].join(' > '));
      if (way.includes(file) || cleared.has(file)) return;
      const { importedFiles } = typescript.preProcessFile(
        fs.readFileSync(path.join(ROOT, file), 'utf8'),
      );
      for (const { fileName } of importedFiles)
        if (/^\..*\.tsx?$/.test(fileName)) visit(path.join(file, '..', fileName), [...way, file]);
      cleared.add(file);
    }
    for (const name of fs.readdirSync(path.join(ROOT, 'src'), {
      recursive: true,
      encoding: 'utf8',
    }))
      if (/\.tsx?$/.test(name)) visit(path.join('src', name), []);
    assert.deepEqual(cycles, []);
  });
});

describe('the folders', () => {
  it('hold at most 20 files each', () => {
    const files = ['src', 'test'].flatMap((top) =>
      fs
        .readdirSync(path.join(ROOT, top), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile()),
    );
    const counts = new Map<string, number>();
    for (const { parentPath } of files) counts.set(parentPath, (counts.get(parentPath) ?? 0) + 1);
    assert.deepEqual(
      [...counts].filter(([, count]) => count > 20),
      [],
    );
  });
});
