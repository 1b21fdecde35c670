// Where other agents keep their instructions.

export interface Location {
  path: string;
  /** Codex reads this file in place of `path`, if it exists. */
  override?: string;
  /** The names of the files that count, if the location is a folder. */
  files?: RegExp;
  /** The subfolders that hold something other than instructions. */
  except?: string[];
  /** The field of a file's front matter that says which files it is for. */
  field?: 'applyTo' | 'paths';
  hasImports?: boolean;
}

const AGENTS = { path: 'AGENTS.md', override: 'AGENTS.override.md', hasImports: true };
const CLAUDE = { path: '.claude/CLAUDE.md', hasImports: true };
const CLAUDE_RULES = {
  path: '.claude/rules',
  files: /\.md$/i,
  field: 'paths',
  hasImports: true,
} as const;
const COPILOT_RULES = { files: /\.instructions\.md$/i, field: 'applyTo' } as const;
const CLINE_RULES = { files: /\.(md|markdown|txt)$/i, field: 'paths' } as const;

/** These count in any folder, and in a subfolder only for the files below it. */
export const IN_ANY_FOLDER: Location[] = [
  AGENTS,
  { path: 'CLAUDE.md', hasImports: true },
  CLAUDE,
  { path: 'CLAUDE.local.md', hasImports: true },
];

/** These count in the opened folder, and in each folder above it within the repository. */
export const IN_PROJECT: Location[] = [
  ...IN_ANY_FOLDER,
  { path: '.github/copilot-instructions.md' },
  { path: '.github/instructions', ...COPILOT_RULES },
  CLAUDE_RULES,
  { path: '.clinerules', ...CLINE_RULES, except: ['workflows', 'hooks', 'skills'] },
  { path: '.cline/rules', ...CLINE_RULES },
  // Cline reads these two as well.
  { path: '.cursorrules' },
  { path: '.windsurfrules' },
];

export const IN_HOME: Location[] = [
  { path: '.agents/AGENTS.md', hasImports: true },
  { ...AGENTS, path: '.codex/AGENTS.md', override: '.codex/AGENTS.override.md' },
  CLAUDE,
  CLAUDE_RULES,
  { path: '.copilot/copilot-instructions.md' },
  { path: '.copilot/instructions', ...COPILOT_RULES },
  ...['Documents/Cline/Rules', 'Cline/Rules', '.cline/rules'].map((path) => ({
    path,
    ...CLINE_RULES,
  })),
];

/** The instructions below these folders are other people's, and are about their projects. */
export const DEPENDENCY_FOLDERS = ['node_modules', 'site-packages', 'vendor'];
