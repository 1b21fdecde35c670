import assert from 'node:assert/strict';
import { commandLine } from '../support/cli/program.ts';
import { startHost, type Host } from '../support/host.ts';
import { cleanUp } from '../support/scratch.ts';
import { everything, filesystem, memory } from '../support/servers/entries.ts';
import { alternately, ratio, timed, type Row } from './figures.ts';

const SERVERS = 30;

export async function starts() {
  const confinement = await confined();
  await cleanUp();
  const replies = await known();
  await cleanUp();
  return [confinement, ...replies, await inNewProcess()];
}

async function confined() {
  const hosts = [
    await startHost({ servers: { everything: { ...everything, access: { network: false } } } }),
    await startHost({ servers: { everything: { ...everything, access: 'unconfined' } } }),
  ];
  const [inside = [], outside = []] = await alternately(
    15,
    hosts.map(
      ({ servers }) =>
        () =>
          timed(() => servers.ready('everything')).finally(() => servers.reset()),
    ),
  );
  return ratio('A confined start, against an unconfined one', inside, outside, 'ms', [
    'at most',
    1.1,
  ]);
}

function manyServers() {
  const kinds = [everything, memory, { ...filesystem, args: [...filesystem.args, '.'] }];
  return Object.fromEntries(
    Array.from({ length: SERVERS }, (_, n) => [`s${n}`, kinds[n % kinds.length]]),
  );
}

/** From Send until the reply has ended, in a new chat, with every server known from an earlier run. */
async function known(): Promise<Row[]> {
  const servers = manyServers();
  const [many, none] = [await startHost({ servers }), await startHost()];
  for (const name of Object.keys(servers)) {
    await many.servers.ready(name);
    await many.servers.reset();
  }

  let started = 0;
  const reply = (host: Host, isNewWindow: boolean) => async () => {
    if (isNewWindow) {
      await host.close();
      host.reopen();
      // The editor does this as the extension is activated.
      await host.servers.refresh();
    }
    host.openChats.startNew();
    const ms = await timed(() => host.turn({ text: 'Hello.' }));
    if (host.ending()?.reason !== 'answered' || host.servers.all.some(({ listing }) => !listing))
      throw new Error('The turn failed, or a known server is missing.');
    started += host.servers.all.filter(({ state }) => state.type !== 'standby').length;
    return ms;
  };
  const compare = async (measure: string, isNewWindow: boolean) => {
    const [ours = [], alone = []] = await alternately(
      41,
      [many, none].map((host) => reply(host, isNewWindow)),
    );
    return ratio(measure, ours, alone, 'ms', ['at most', 1.2]);
  };
  return [
    await compare(`A chat's first reply with ${SERVERS} known servers, against none`, false),
    await compare('The same just after the servers are read again, with all code loaded', true),
    {
      measure: 'Servers that those replies started',
      detail: '',
      value: started,
      unit: '',
      target: ['at most', 0],
    },
  ];
}

/** A real first reply also loads the agent's code, and here it reads the entries and their lists too. */
async function inNewProcess() {
  const many = await commandLine({ settings: { 'rootbound.servers': manyServers() } });
  const reply = (cli: typeof many) => async () => {
    cli.model.play({ text: 'Hello.' });
    return timed(async () => assert.equal((await cli.run(['run', 'Go.'])).stdout, 'Hello.\n'));
  };
  // A turn waits only so long for servers whose lists are not known yet.
  const connected = () => new Set(many.model.seen.at(-1)?.system.match(/"s\d+"/g)).size;
  for (let run = 0; run < 10 && connected() < SERVERS; run++) await reply(many)();
  const [ours = [], alone = []] = await alternately(15, [many, await commandLine()].map(reply));
  assert.equal(connected(), SERVERS);
  return ratio('The same in a new process, from its start', ours, alone, 'ms', ['at most', 1.2]);
}
