import * as vscode from 'vscode';
import { editorModels } from '../../../src/extension/models/vscode-lm.ts';
import { providerContract } from '../../support/models/contract.ts';
import { startHost } from '../../support/host.ts';
import { cleanUp } from '../../support/scratch.ts';

describe('the provider vscode', () => {
  before(() => vscode.extensions.getExtension('test.editor-model')!.activate());
  afterEach(() => cleanUp());

  providerContract(async (options) => {
    const host = await startHost({ provider: 'vscode', editorModels, ...options });
    process.env.SCRIPT_URL = host.model.url;
    return host;
  }, true);
});
