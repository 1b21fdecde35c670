// Decides which files may be read as instructions. Confined code can write an instruction file, so
// neither its imports nor a link may lead the model to what it could not otherwise read.
import path from 'node:path';
import { isInsideAny } from '../../../../base/folders.ts';
import { phrase, type Words } from '../../../../base/l10n/phrase.ts';
import { linksTo } from '../../../../base/real-paths.ts';
import { isSecretFile } from '../../../../base/secret-files.ts';
import { BUILT_IN_SERVER } from '../../../../mcp/config/server-config.ts';
import { firstRule, type Rule } from '../../../permissions/rules.ts';
import type { Workspace } from '../../../tools/files/workspace.ts';
import { Project } from '../../../tools/project.ts';

/** How a file was come upon. */
export interface Reference {
  /** The absolute path, before links are followed. */
  file: string;
  /** Whether the search began in the user's home. */
  isUsers: boolean;
  /** The real path of the file that imports it. */
  importer?: string;
}

export class Bounds extends Project {
  constructor(
    private readonly workspace: Workspace,
    home: string,
    private readonly rules: () => readonly Rule[],
  ) {
    super(workspace, home);
  }

  /** Returns why the file or folder at the real path `real` is not read, if it is not. */
  refusalOf({ file, isUsers, importer }: Reference, real: string): Words | undefined {
    const isOpened = isInsideAny(this.opened, real);
    const links = linksTo(file).map(([link]) => link);
    const isLedByWorkspace = [importer ?? [], links]
      .flat()
      .some((each) => isInsideAny(this.opened, each));

    if (isSecretFile(file) || isSecretFile(real) || this.nameOf(real).split('/').includes('.git'))
      return phrase('It is a kind of file that holds secrets.');
    if (importer && isOpened && !this.workspace.trusted())
      return phrase('The workspace is not trusted.');
    if (isUsers && !isLedByWorkspace) {
      if (importer && !isInsideAny([this.home, path.dirname(importer)], real))
        return phrase('It is outside your home folder.');
    } else if (!isInsideAny(this.projectFolders, real))
      return phrase('It is outside the repository.');
    else if (isLedByWorkspace && !isOpened && !/\.md$/i.test(real))
      return phrase('It is outside the opened folder, and is not Markdown.');

    // A rule for every read, such as one that always asks, is not meant for AGENTS.md itself.
    const isChosen = importer !== undefined || (isLedByWorkspace && real !== file);
    const rules = this.rules().filter(({ args }) => isChosen || Object.keys(args).length > 0);
    return [file, real].some((each) => this.restricts(rules, each))
      ? phrase('One of your rules restricts reading it.')
      : undefined;
  }

  private restricts(rules: readonly Rule[], file: string): boolean {
    const rule = firstRule(rules, {
      server: BUILT_IN_SERVER,
      tool: 'read_file',
      args: { path: this.nameOf(file) },
      builtIn: 'reads',
      bases: () => ({ folders: this.workspace.folders(), home: this.home }),
    });
    return rule !== undefined && rule.action !== 'allow';
  }
}
