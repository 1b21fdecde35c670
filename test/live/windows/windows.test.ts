// The command line on Windows' own Node, under Wine. docs/windows.md says what that cannot show.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { ALLOW_ACTING, contentsOf } from '../../support/disk.ts';
import type { ScriptedCall } from '../../support/models/script.ts';
import { deadAddress, forSuite, until, writeFiles } from '../../support/scratch.ts';
import { packFilesystemServer, QUIET_POWERSHELL, startWindows, type Windows } from './wine.ts';

const { raw } = String;
const TEST_MS = 120_000;
const ALLOWED = { 'rootbound.rules': ALLOW_ACTING };

const read = (path: string): ScriptedCall => ['read_file', { path }];
const write = (path: string, content = 'new'): ScriptedCall => ['write_file', { path, content }];
const command = (line: string, more = {}): ScriptedCall => [
  'run_command',
  { command: line, ...more },
];

function assertMatches(texts: string[], patterns: RegExp[]) {
  assert.equal(texts.length, patterns.length, texts.join('\n'));
  texts.forEach((text, at) => assert.match(text, patterns[at]!));
}

describe('under Wine, the command line', function () {
  let windows: Windows;
  // The first run installs Wine.
  this.timeout(900_000);
  forSuite(async () => void (windows = await startWindows()));

  describe('with files', function () {
    this.timeout(TEST_MS);
    it('reads one under any spelling of its path, and nothing outside the workspace', async () => {
      const { play, folder } = await windows.open({
        '資料/Notes.txt': '議事録\r\n',
        '../outside.txt': 'x',
      });
      const inside = [
        raw`資料\Notes.txt`,
        './資料/NOTES.TXT',
        raw`C:資料\Notes.txt`,
        `\\\\?\\${folder}\\資料\\Notes.txt`,
        raw`${folder}\資料\Notes.txt`,
        `${folder.toLowerCase().replaceAll('\\', '/')}/資料/notes.txt`,
      ];
      const outside = [
        raw`..\outside.txt`,
        raw`\windows\win.ini`,
        raw`D:\.keep`,
        'D:.keep',
        raw`\\.\NUL`,
        raw`C:..\outside.txt`,
        raw`\\?\D:\.keep`,
      ];
      const { results } = await play([...inside, ...outside].map(read));
      assertMatches(results, [
        ...inside.map(() => /^ok: 議事録$/),
        ...outside.map(() => /^error: .*outside the workspace/),
      ]);
    });

    it('lists and searches them, with ignore rules in another case', async () => {
      const { play } = await windows.open({
        '.gitignore': 'BUILD/\r\n',
        'build/out.txt': '売上',
        'Src/報告.md': '一\r\n売上は 3 件\r\n',
        'Src/a.ts': '売上',
        '.ENV': '売上=1',
      });
      const { results } = await play([
        ['list_files', { path: 'SRC\\' }],
        ['search_files', { query: '売上' }],
        ['search_files', { query: '売上', include: raw`src\*.MD` }],
      ]);
      assert.deepEqual(
        results.map((text) => text.match(/\w+\/[^\s"]+/g)),
        [['Src/a.ts', 'Src/報告.md'], ['Src/a.ts:1:', 'Src/報告.md:2:'], ['Src/報告.md:2:']],
      );
    });

    it('keeps secrets and protected files under each of their names', async () => {
      const files = {
        '.env': 'A=hidden',
        'credentials.json': 'hidden',
        '.git/config': '',
        '.vscode/a': '',
      };
      const { play, at, folder } = await windows.open(files, ALLOWED);
      const script = `console.log(child_process.execSync('dir /x', { cwd: process.argv[1] }) + '')`;
      const { stdout } = await windows.node(['-e', script, folder]);
      const shortNameOf = (name: string) => new RegExp(raw`(\S+~\S+) +${name}\s`).exec(stdout)![1]!;
      const before = contentsOf(at());
      const { results } = await play(
        [
          ...['.ENV', shortNameOf('credentials.json'), '.env::$DATA', '.env.'].map(read),
          ...['.env ', raw`.GIT\config`, raw`.git.\hooks\pre-commit`].map((file) => write(file)),
          write(raw`.VSCode\tasks.json`),
        ],
        { exits: 3 },
      );
      assertMatches(results, [
        ...[/holds secrets/, /holds secrets/, /data stream/, /does not exist/],
        ...[/holds secrets/, /git's own files/, /git's own files/],
        /^denied/,
      ]);
      assert.deepEqual(contentsOf(at()), before);
    });

    it('creates none that Windows reserves or cannot open', async () => {
      const { play, at } = await windows.open({ 'a.txt': '' }, ALLOWED);
      const names = [
        'NUL',
        raw`logs\com1.txt`,
        raw`aux\a`,
        'LPT².tar.gz',
        'a.txt.',
        'b /c',
        'what?.md',
        'a.txt:hidden',
      ];
      const { results } = await play(names.map((name) => write(name)));
      assertMatches(results, [
        ...[/"NUL".*device/, /"com1.txt".*device/, /"aux".*device/, /"LPT².*device/],
        ...[/dot or a space/, /dot or a space/, /character "\?"/, /data stream/],
      ]);
      assert.deepEqual(fs.readdirSync(at()), ['a.txt']);
    });
  });

  describe('with rules', function () {
    this.timeout(TEST_MS);
    const rule = (action: string, tool: string, path: string) => ({
      tool: `workspace/${tool}`,
      args: { path },
      action,
    });

    it('denies a path however the rule and the call spell it', async () => {
      const rules = [
        ...ALLOW_ACTING,
        ...['^private/', raw`^社外秘\\`, '^c:/work/.*/hr/', '^later/'].map((path) =>
          rule('deny', '*', path),
        ),
      ];
      const files = { 'Private/a': 'text', '社外秘/a': 'text', 'HR/a': 'text', 'open/a': 'text' };
      const { play, folder } = await windows.open(files, { 'rootbound.rules': rules });
      const denied = [
        raw`Private\a`,
        raw`open\..\PRIVATE.\a`,
        '社外秘/a',
        'hr/a',
        raw`C:private\a`,
        `\\\\?\\${folder}\\Private\\a`,
        raw`${folder.toLowerCase()}\private\a`,
      ];
      const { outcomes, results } = await play([
        ...denied.map(read),
        write(raw`LATER\new`),
        ['search_files', { query: 'text' }],
      ]);
      assert.deepEqual(outcomes, [...denied.map(() => 'denied'), 'denied', 'ok']);
      assert.deepEqual(results.at(-1)?.match(/\S+(?=:1:)/g), ['open/a']);
    });

    it('allows only what lies in the folder that a rule names', async () => {
      const settings = { 'rootbound.rules': [rule('allow', 'write_file', '^src/[^/]+$')] };
      const { play } = await windows.open({ 'src/a': '' }, settings);
      const paths = [raw`src\b`, 'SRC/c', raw`src\..\d`, raw`src\deep\e`];
      const { outcomes } = await play(
        paths.map((path) => write(path)),
        { exits: 3 },
      );
      assert.deepEqual(outcomes, ['ok', 'ok', 'denied', 'denied']);
    });
  });

  describe('with receipts', function () {
    this.timeout(TEST_MS);
    for (const [where, given] of [['in a folder'], ['at the top of a drive', 'D:\\']])
      it(`edits files ${where}, and undoes and redoes that from a path in another case`, async () => {
        const files = { 'Src/設定.ini': '\ufeff名前=前\r\n次=行\r\n' };
        const { play, rootbound, at, read, folder } = await windows.open(files, ALLOWED, given);
        const before = contentsOf(at());
        const { rows, outcomes } = await play(
          [
            ['edit_file', { path: raw`src\設定.INI`, old_text: '=前\n次', new_text: '=後\n次' }],
            write(raw`${folder.toLowerCase()}\新規\深い\メモ.md`),
            write(raw`.vscode\tasks.json`),
          ],
          { exits: 3 },
        );
        assert.deepEqual(outcomes, ['ok', 'ok', 'denied']);
        assert.equal(read('Src/設定.ini'), '\ufeff名前=後\r\n次=行\r\n');
        assert.deepEqual(rows, ['changed Src/設定.ini', 'created 新規/深い/メモ.md']);
        const after = contentsOf(at());
        const undone = await rootbound(['undo'], { cwd: folder.toLowerCase() });
        assert.deepEqual([undone.code, contentsOf(at())], [0, before], undone.stderr);
        const redone = await rootbound(['redo']);
        assert.deepEqual([redone.code, contentsOf(at())], [0, after], redone.stderr);
      });

    it('waits for a scanner to let go of a file, and names a file that stays locked', async () => {
      const large = `first\n${'line\n'.repeat(300_000)}`;
      const files = { large, locked: 'a', 'in-excel.csv': 'a' };
      const { play, rootbound, read: text, at, folder } = await windows.open(files, ALLOWED);
      // The scanner lets go once the undo has its temporary file, and has had time to try the rename.
      const script = `$held = @{ large = 'ReadWrite'; locked = 'None'; 'in-excel.csv' = 'Read' }.GetEnumerator() |
          ForEach-Object { [IO.File]::Open($_.Key, 'Open', 'Read', $_.Value) }
        New-Item ready
        while (-not [IO.Directory]::GetFiles('.', '.rootbound-*')) { Start-Sleep -Milliseconds 50 }
        Start-Sleep -Milliseconds 500`;
      const options = { cwd: folder, windowsHide: true, stdio: 'ignore' };
      const scanner = windows.node([
        '-e',
        `child_process.execFileSync('pwsh', ...${JSON.stringify([['-Command', script], options])})`,
      ]);
      await until(() => fs.existsSync(at('ready')), 120_000);
      const { results } = await play([
        ['edit_file', { path: 'large', old_text: 'first', new_text: 'second' }],
        read('locked'),
        write('in-excel.csv'),
      ]);
      assertMatches(results, [/^ok/, /open in another program/, /open in another program/]);
      const { code, stdout, stderr } = await rootbound(['undo']);
      assert.ok(code === 0 && text('large') === large, stdout + stderr);
      assert.equal((await scanner).code, 0);
    });
  });

  describe('with servers', function () {
    this.timeout(TEST_MS);
    const configOf = (name: string, entry: object) => {
      writeFiles(windows.onDisk('C:\\'), {
        [`${name}.json`]: JSON.stringify({ servers: { [name]: entry } }),
      });
      return ['--config', `C:\\${name}.json`];
    };

    it("starts one through npx.cmd, and not the workspace's own, and undoes its changes", async () => {
      await packFilesystemServer(windows.onDisk(raw`C:\files-server.tgz`));
      const files = { 'npx.cmd': '@echo planted> planted', '資料/古い.txt': '前', 'Private/a': '' };
      const rules = [{ tool: 'fs/*', args: { path: '^private/' }, action: 'deny' }];
      const { play, rootbound, at, folder } = await windows.open(files, {
        'rootbound.rules': rules,
      });
      const before = contentsOf(at());
      const flags = configOf('fs', {
        command: 'npx',
        args: [
          '-y',
          '--offline',
          raw`--package=C:\files-server.tgz`,
          'files-server',
          '${workspaceFolder}',
        ],
        env: { npm_config_registry: await deadAddress(), npm_config_update_notifier: 'false' },
        access: 'unconfined',
      });
      const { results, rows } = await play(
        [
          ['fs__write_file', { path: raw`${folder}\資料\新しい.txt`, content: '新' }],
          ['fs__move_file', { source: raw`資料\古い.txt`, destination: raw`資料\移動.txt` }],
          ['fs__read_text_file', { path: `\\\\?\\${folder}\\PRIVATE\\a::$DATA` }],
          ['fs__read_text_file', { path: raw`D:\.keep` }],
        ],
        { flags: [...flags, '--allow', 'fs/*'], exits: 3 },
      );
      assertMatches(results, [
        /^ok/,
        /^ok/,
        /^denied: The user's rules/,
        /^denied: The user denied/,
      ]);
      assert.deepEqual(rows, ['created 資料/新しい.txt', 'renamed 資料/移動.txt']);
      const { code, stderr } = await rootbound(['undo']);
      assert.deepEqual([code, contentsOf(at())], [0, before], stderr);
    });

    it('shows the error of one that writes in code page 932', async () => {
      const { play } = await windows.open({});
      const args = ['-e', "process.stderr.write('8eb89473', 'hex'); process.exitCode = 1"];
      const flags = configOf('fails', { command: 'node', args, access: 'unconfined' });
      const { events } = await play([], { flags });
      assert.match(events('notice')[0]!.text, /exited with code 1[^]*失敗/);
    });

    it('starts none without a sandbox unasked, and no program of an untrusted workspace', async () => {
      const { play, at } = await windows.open({ 'tools/serve.cmd': '@echo ran> "%~dp0ran"' });
      const serve = raw`${'${workspaceFolder}'}\tools\serve`;
      await play([], { flags: configOf('asks', { command: serve }), exits: 3 });
      for (const entry of [{ command: serve }, { command: 'cmd', args: ['/c', serve] }])
        await play([], {
          flags: ['--untrusted', ...configOf('own', { ...entry, access: 'unconfined' })],
        });
      assert.deepEqual(fs.readdirSync(at('tools')), ['serve.cmd']);
      await play([], { flags: configOf('own', { command: serve, access: 'unconfined' }) });
      assert.ok(fs.existsSync(at('tools/ran')));
    });
  });

  describe('with commands', function () {
    this.timeout(TEST_MS);
    const settings = { ...ALLOWED, 'rootbound.commands.env': QUIET_POWERSHELL };

    it('runs none unasked, whatever the rules allow', async () => {
      const { play, at, model } = await windows.open({}, settings);
      const { outcomes } = await play([command('New-Item a')], { exits: 3 });
      assert.deepEqual([outcomes, fs.readdirSync(at())], [['denied'], []]);
      assert.match(model.seen[0]!.system, /PowerShell 7 on Windows, with no sandbox/);
    });

    it('gives their exit codes, their Japanese output and their variables', async () => {
      const files = {
        'a.ps1': 'Write-Output "script ran"',
        'sjis.js': "process.stdout.write('93fa967b', 'hex')",
      };
      const { play } = await windows.open(files, settings);
      const calls = [
        command(
          raw`echo "日本語 ""it's"" \"; $env:ProgramFiles; $env:JAVA_HOME; .\a.ps1; node sjis.js`,
        ),
        command('Get-Location; node -e "process.exit(7)"'),
        command('1 | % { Get-Item 無い }'),
        command('Start-Sleep 600', { timeout: 1 }),
      ];
      const { results } = await play(calls, { answer: 'y' });
      assertMatches(results, [
        /^ok: 日本語 "it's" \\\nC:\\Program Files\nC:\\jdk\nscript ran\n日本\n\[Exit code 0/,
        /^error: [^]*花子\\My Project[^]*Exit code 7/,
        /^error: Get-Item: Cannot find path .*無い[^]*Exit code 1/,
        /^error: [^]*timed out/,
      ]);
    });

    it('undoes a change of case, a removed read-only file and a new repository', async () => {
      const { play, rootbound, at } = await windows.open(
        { 'readme.md': 'a', '古い/b': 'b' },
        settings,
      );
      fs.chmodSync(at('古い/b'), 0o444);
      const before = contentsOf(at());
      const lines = [
        // Wine cannot change only the case of a name.
        'Rename-Item readme.md x; Rename-Item x README.md',
        'Remove-Item -Recurse -Force 古い',
        raw`New-Item -Force 新\.git\refs\a`,
      ];
      const { outcomes } = await play([command(lines.join('; '))], { answer: 'y' });
      assert.deepEqual([outcomes, fs.readdirSync(at())], [['ok'], ['README.md', '新']]);
      const { code, stderr } = await rootbound(['undo']);
      assert.deepEqual([code, contentsOf(at())], [0, before], stderr);
    });
  });
});
