import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { textOf } from '../../../src/core/chat/events.ts';
import { Discovery } from '../../../src/core/servers/discovery.ts';
import { userSetting } from '../../../src/extension/settings.ts';
import { editorWorkspace } from '../../../src/extension/workspace.ts';
import { fileTools } from '../../../src/core/tools/files/tools.ts';
import { commandsOf } from '../../../src/extension/commands.ts';
import type { EditorContext } from '../../../src/extension/context.ts';
import { Secrets } from '../../../src/core/secrets/secrets.ts';
import { NO_GATE } from '../../support/tools.ts';

describe('the extension', () => {
  it('has code for exactly the commands that it declares', async () => {
    const extension = vscode.extensions.getExtension('rootbound.rootbound')!;
    await extension.activate();
    const { contributes } = extension.packageJSON as {
      contributes: { commands: { command: string }[] };
    };
    // The registered commands are taken from the manifest, so only the table can disagree with it.
    const written = Object.keys(commandsOf({ context: {} } as EditorContext)).map(
      (name) => `rootbound.${name}`,
    );
    assert.deepEqual(written.sort(), contributes.commands.map(({ command }) => command).sort());
  });

  it('takes no endpoint, rule or unasked server from the workspace', async () => {
    assert.match(userSetting('anthropic.baseUrl'), /^http:\/\/127.0.0.1/);
    assert.deepEqual(userSetting('rules'), []);
    const { servers, problems } = await new Discovery({
      workspace: editorWorkspace,
      system: { home: '/', env: {} },
      settings: () => ({ servers: userSetting('servers') }),
    }).read();
    assert.deepEqual(problems, []);
    assert.deepEqual(
      servers.map(({ name, proposal }) => [name, proposal?.file]),
      [['a', '.vscode/mcp.json']],
    );
  });
});

describe('read_file', () => {
  const tool = fileTools(editorWorkspace, new Secrets(), []).find(
    ({ name }) => name === 'read_file',
  )!;
  const read = async (path: string) => textOf((await tool.run({ path }, NO_GATE)).parts);

  it("decodes by the editor's settings and by a byte order mark", async () => {
    assert.deepEqual([await read('legacy.txt'), await read('utf16.txt')], ['日本語', '日本語']);
  });

  it('refuses a binary', () => assert.rejects(read('image.bin'), /is a binary file/));
});
