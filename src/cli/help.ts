import { t } from '../base/l10n/translate.ts';
import { EXIT } from './exit-codes.ts';

export function helpText(): string {
  const sections: [string, [string | number, string][]][] = [
    [
      t('Commands:'),
      [
        ['rootbound run [prompt]', t('Run one turn here, and print the answer')],
        ['rootbound undo', t("Take back the last turn's changes to files")],
        ['rootbound redo', t('Take back the last undo')],
      ],
    ],
    [
      t('Options of run:'),
      [
        ['-', t('Wait for stdin, however long it takes')],
        ['--model <provider>/<id>', t('anthropic, ollama, lmstudio or openai, and a model')],
        ['--base-url <address>', t("The model's endpoint")],
        ['--config <mcp.json>', t('Start these servers, for which you vouch')],
        ['--allow <server>/<tool>', t('Allow these calls; * matches anything')],
        ['--allow-host <host>', t('Allow connections to this host')],
        ['--allow-sampling <server>', t('Let this server send prompts to the model')],
        ['--answer <server>/<field>=…', t("Fill in a field of this server's forms")],
        ['--continue', t("Go on with this folder's last chat")],
        ['--untrusted', t("Use none of this folder's instructions or servers")],
        ['--verbose', t("Show the servers' logs")],
      ],
    ],
    [
      t('Options of undo and redo:'),
      [['--force', t('Also replace files that have changed since')]],
    ],
    [
      t('Options of all commands:'),
      [
        ['--json', t("Print the log's events, one to a line")],
        ['--no-input', t('Deny every question, even in a terminal')],
        ['-h, --help', t('Show this help')],
        ['-v, --version', t('Show the version')],
      ],
    ],
    [
      t('Environment:'),
      [
        ['ROOTBOUND_API_KEY', t("The key for the model's endpoint")],
        ['ROOTBOUND_INPUT_<ID>', t("The value of an input in a server's entry")],
        ['ROOTBOUND_HOME', t('Holds settings and chats; ~/.rootbound if unset')],
      ],
    ],
    [
      t('Exit codes:'),
      [
        [EXIT.answered, t('An answer')],
        [EXIT.failed, t('A failure')],
        [EXIT.usage, t('Wrong usage')],
        [EXIT.denied, t('A question was denied for want of a terminal')],
        [EXIT.limit, t('A limit was reached')],
        [EXIT.SIGINT, 'Ctrl-C'],
      ],
    ],
  ];
  return sections
    .map(([title, rows]) => {
      const width = Math.max(...rows.map(([name]) => String(name).length));
      const lines = rows.map(([name, meaning]) => `  ${String(name).padEnd(width)}  ${meaning}`);
      return [title, ...lines].join('\n');
    })
    .join('\n\n');
}
