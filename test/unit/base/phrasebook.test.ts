import assert from 'node:assert/strict';
import { CATALOGS, readCatalog } from '../../../scripts/l10n.ts';
import { localize, phrase } from '../../../src/base/l10n/translate.ts';
import { useJapanese } from '../../support/language.ts';

describe('stored English, shown in Japanese', () => {
  beforeEach(useJapanese);

  const CASES = {
    '"git" was restarted, because its roots have changed.':
      '"git" を再起動しました。理由: ルートが変更されました。',
    'Cannot start "a": uvx is not on PATH. Install uv, or give its full path as "command".\nIt is confined. If it needs more, use Change Access.':
      '"a" を起動できません: uvx が PATH にありません。uv をインストールするか、"command" に完全なパスを指定してください。\nサンドボックス内で実行されています。さらに権限が必要な場合は [アクセス権の変更] を使用してください。',
    'reads its roots, network off, reads /a b/c':
      'ルートの読み取り, ネットワークなし, /a b/c の読み取り',
    'mcp.json, line 3: cannot use "x": ${KEY} names no open folder.':
      'mcp.json の 3 行目: "x" を使用できません: ${KEY}: 開いているフォルダーを指していません。',
    'Not undone from the turns left behind: a, b (too large); .env (holds secrets).':
      '分岐前のターンのうち、元に戻していないもの: a, b (サイズ超過); .env (シークレットを含む)。',
    'Enter a whole number, 1 to 5.': '1 以上 5 以下の整数を入力してください。',
  };
  for (const [english, japanese] of Object.entries(CASES))
    it(`reads ${JSON.stringify(english)}`, () => assert.equal(localize(english), japanese));

  it("leaves names and a server's own words as they are", () => {
    assert.equal(
      localize(
        '"network off" stopped: it exited with code 2. Its last output:\nits entry has changed',
      ),
      '"network off" が停止しました: コード 2 で終了しました。 最後の出力:\nits entry has changed',
    );
    for (const foreign of [
      'reads are blocked',
      'Enter your key.',
      '"x" is bad.',
      'it is late',
      'from here to there',
      '$& {name}',
    ])
      assert.equal(localize(foreign), foreign);
  });

  it('finds every phrase again', () => {
    const values: Record<string, string> = {
      count: '12',
      line: '3',
      min: '1',
      max: '5',
      fullPath: '/a',
      reference: '${A}',
      clause: 'a number',
    };
    for (const [english, japanese] of Object.entries(readCatalog(CATALOGS.phrase))) {
      const args = Object.fromEntries(
        (english.match(/(?<=\{)\w+(?=\})/g) ?? []).map((name) => [
          name,
          values[name] ?? `値${name}`,
        ]),
      );
      assert.equal(
        localize(phrase(english, args)),
        phrase(japanese, { ...args, clause: '数値' }),
        english,
      );
    }
  });
});
