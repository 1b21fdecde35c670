import assert from 'node:assert/strict';
import { accessShape, restrictAccess } from '../../../src/sandbox/access.ts';
import { canonicalHost } from '../../../src/sandbox/network/hosts.ts';
import { judgeHost } from '../../../src/sandbox/network/judge-host.ts';

const allows = (pattern: string, host: string, port = 443) =>
  judgeHost({ lists: [[pattern]], denied: [], ask: false }, [], {
    host: canonicalHost(host)!,
    port,
  }) === 'allow';

describe('a list of hosts', () => {
  it('matches a host however it is spelled', () => {
    for (const [pattern, host] of [
      ['API.GitHub.com', 'api.github.com.'],
      [' https://api.github.com/ ', 'api.github.com'],
      ['*.example.com', 'a.b.example.com'],
      ['example.com:*', 'example.com'],
      ['日本語.jp', 'xn--wgv71a119e.jp'],
      ['localhost:443', '0x7f.1'],
      ['127.0.0.1', '::1'],
      ['192.0.2.1', '::ffff:192.0.2.1'],
      ['[fd00::1]:443', 'FD00:0::1'],
    ])
      assert.ok(allows(pattern!, host!), pattern);
  });

  it('matches no other host or port, and no inward address through a wildcard', () => {
    for (const [pattern, host] of [
      ['*.example.com', 'example.com'],
      ['*.example.com', 'badexample.com'],
      ['example.com', 'example.com.evil.test'],
      ['example.com:80', 'example.com'],
      ...[
        'localhost',
        '127.9.9.9',
        '0.0.0.0',
        '10.1.1.1',
        '169.254.1.1',
        '::ffff:192.168.0.1',
        'fe80::1',
        '::',
      ].map((inward) => ['*', inward]),
    ])
      assert.ok(!allows(pattern!, host!), `${pattern!} ${host!}`);
  });

  it('is refused with the cause when an entry is no host', () => {
    for (const wrong of ['example.com/api', 'a b', 'example.com:99999', 'a.*.com', ''])
      assert.match(
        accessShape.safeParse({ network: [wrong] }).error!.message,
        /expected a host/,
        wrong,
      );
  });

  it('is only ever narrowed by a source that may not grant', () => {
    const narrowed = (a: unknown, b: unknown) =>
      restrictAccess(accessShape.parse({ network: a }), accessShape.parse({ network: b })).network;
    assert.deepEqual(
      [
        narrowed(true, ['a.com']),
        narrowed('ask', ['a.com']),
        narrowed(false, 'ask'),
        narrowed(['a.com'], true),
      ],
      [['a.com'], 'ask', false, ['a.com']],
    );
    assert.deepEqual(narrowed(['*.a.com', 'b.com:1'], ['x.a.com', 'b.com', 'c.com']), [
      'b.com:1',
      'x.a.com',
    ]);
  });
});
