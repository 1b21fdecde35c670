// The rows that the Servers view shows for one server.
import type { Server } from '../../mcp/server.ts';
import type { Choice } from '../../core/permissions/choices.ts';
import { sizeOfTool } from '../../core/models/tokens.ts';
import { confinementOf, isSignedIn, reachOf, rootsOf, stateOf, withheldOf } from './status.ts';
import { markedTools } from '../../core/permissions/switches.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import type { Words } from '../../base/l10n/phrase.ts';

/**
 * A row of the tree. Commands get the row as their argument, and read its `server`, `tool`,
 * `prompt` or `uri`.
 */
export interface Row {
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  /** The row's `contextValue`, which selects its menu in package.json. */
  kind?: string;
  click?: string;
  checked?: boolean;
  children?: () => Row[];
  server?: string;
  tool?: string;
  prompt?: string;
  uri?: string;
  template?: boolean;
}

const ICONS = {
  idle: 'circle-large-outline',
  withheld: 'circle-slash',
  starting: 'loading~spin',
  ready: 'pass',
  standby: 'clock',
  failed: 'error',
};

export function serverRow(server: Server, choices: readonly Choice[]): Row {
  const { config, state, policy, lastToolChange } = server;
  const { name: serverName, launch, inputs } = config;
  const shown = stateOf(server);
  const failure = 'message' in state ? localize(state.message).split('\n') : [];
  const local = launch.type === 'stdio';
  const kinds = [
    'server',
    ['ready', 'starting', 'recovering'].includes(state.type) ? 'running' : 'resting',
    local ? 'local' : isSignedIn(server) ? 'signedIn' : 'signedOut',
    ...(state.type === 'standby' ? ['standby'] : []),
    ...(inputs.length > 0 ? ['inputs'] : []),
  ];
  const withheld = withheldOf(server, choices);
  const waits = withheld.length > 0 && t('{count} withheld', { count: withheld.length });
  const warnings = server.lastListing?.warnings.length ?? 0;
  const action = (click: string, icon: string, label: string, description?: string): Row => ({
    server: serverName,
    click,
    icon,
    label,
    description,
  });
  return {
    server: serverName,
    label: serverName,
    description: [
      waits,
      confinementOf(server),
      state.type === 'failed' ? t('Failed') : shown.detail,
      warnings > 0 &&
        (warnings === 1 ? t('1 warning') : t('{count} warnings', { count: warnings })),
    ]
      .filter(Boolean)
      .join(' · '),
    tooltip: `${shown.detail}\n${config.proposal ? t('From {file}', { file: config.proposal.file }) : t('From your settings')}`,
    icon:
      waits || config.isStartedByEditor
        ? 'warning'
        : ICONS[state.type === 'standby' ? state.type : shown.state],
    kind: kinds.join(' '),
    children: () =>
      [
        waits && action('reviewChangedTools', 'warning', t('Review Changes'), withheld.join(', ')),
        config.isStartedByEditor &&
          action(
            'moveEntry',
            'warning',
            t('Move Entry'),
            t('to .mcp.json, so that only Rootbound starts it'),
          ),
        lastToolChange && action('showToolChange', 'diff', t('Last change of its tools')),
        ...failure.map((line, at) => action('showLog', at ? 'blank' : 'output', line)),
        action('chooseRoots', 'root-folder', t('Roots'), rootsOf(server)),
        local && action('changeAccess', 'shield', t('Access'), reachOf(server)),
        ...policy.notes.map(warningRow),
        ...listRows(server, withheld, choices),
      ].filter((row) => typeof row === 'object'),
  };
}

function listRows(
  { config: { name: server, proposal }, lastListing: listing }: Server,
  withheld: string[],
  choices: readonly Choice[],
): Row[] {
  if (!listing) return [];
  const off = markedTools(choices, 'off', server);
  const favourites = markedTools(choices, 'favourite', server);
  const tools = listing.tools.map(({ name, description = '', inputSchema: schema }) => {
    const tokens = sizeOfTool({ name, description, schema });
    return {
      server,
      tool: name,
      label: name,
      description: withheld.includes(name)
        ? t('withheld, because it has changed')
        : t('~{count} tokens', { count: tokens }),
      click: withheld.includes(name) ? 'reviewChangedTools' : undefined,
      tooltip: description,
      kind: favourites.has(name) ? 'tool favourite' : 'tool',
      icon: withheld.includes(name) ? 'warning' : favourites.has(name) ? 'star-full' : undefined,
      checked: !off.has(name),
      tokens,
    };
  });
  const on = tools.filter(({ checked }) => checked);
  const cost = on.reduce((sum, { tokens }) => sum + tokens, 0).toLocaleString('en');

  const resources = [...listing.resources, ...listing.templates].map((item) => {
    const uri = 'uri' in item ? item.uri : item.uriTemplate;
    const template = !('uri' in item);
    return {
      server,
      uri,
      template,
      label: item.title ?? item.name,
      description: uri,
      tooltip: item.description,
      icon: template ? 'bracket' : 'file',
      kind: 'resource',
      click: 'openResource',
    };
  });
  const prompts = listing.prompts.map(({ name, description }) => ({
    server,
    prompt: name,
    label: name,
    description,
    icon: 'comment',
    click: 'usePrompt',
  }));

  const group = (label: string, icon: string, rows: Row[], more?: Partial<Row>): Row[] =>
    rows.length > 0
      ? [{ label, icon, description: String(rows.length), children: () => rows, ...more }]
      : [];
  return [
    ...listing.problems.map(warningRow),
    ...group(t('Tools'), 'tools', tools, {
      description: t('{on} of {all}, ~{count} tokens', {
        on: on.length,
        all: tools.length,
        count: cost,
      }),
      tooltip: proposal
        ? t('A tool that you untick is kept from the model wherever this folder is open.')
        : t('A tool that you untick is kept from the model in every workspace.'),
      checked: on.length > 0,
    }),
    ...group(t('Resources'), 'files', resources),
    ...group(t('Prompts'), 'comment-discussion', prompts),
    ...group(t('Warnings'), 'warning', listing.warnings.map(warningRow), {
      tooltip: t(
        "What Rootbound had to tolerate, for the server's author. Other hosts may refuse it.",
      ),
    }),
  ];
}

function warningRow(text: Words): Row {
  return { label: localize(text), icon: 'warning' };
}
