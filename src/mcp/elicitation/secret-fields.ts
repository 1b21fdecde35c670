// Tells a form field that asks for a secret from one that only mentions a secret.
import { secrecyOf, splitName } from '../../base/secret-names.ts';

/**
 * Secrets that a person is asked for, but that `secrecyOf` misses because no variable has their
 * name.
 */
const CODE =
  /(^| )(pin|otp|totp|cv[cv]|ssn|(pin|otp|totp|mfa|fa|cv[cv]|security|verification|recovery|backup|authenticator|time) code|(card|pin|security) number|(seed|recovery) phrase)$/;
const JAPANESE =
  /(パスワード|パスフレーズ|パスコード|暗証番号|秘密鍵|シークレット|(API|アクセス|シークレット) ?キー|トークン|カード番号|(認証|確認|セキュリティ)コード|PIN)(の?(確認|再入力|入力)|を(入力|貼り付け|指定|教えて).*|です|は)?$/i;

/**
 * The words before and after the subject of an English label, such as "Enter your" and "for GitHub"
 * around "API key". English names a thing before it says whose it is or what it is for.
 */
const INTRODUCTION =
  /^(please |re )?((enter|type|paste|provide|confirm|repeat|what is) )?((your|the|an?) )?/;
const QUALIFIER =
  / (the|an?|your?|for|of|to|that|which|from|in|on|at|with|by|used|sent|issued|is|was|again|here|below)( .*)?$/;

/**
 * These match what a text tells the user to leave out, with the whole list of such things. English
 * has that list after "do not give", and Japanese has it before the verb.
 */
const EXCLUDED =
  /(?:(?:\bnot|n['’]t|\bnever|\bno need to) (?:ever )?(?:give|enter|type|include|provide|paste|put|send|share|submit|write)|\bavoid|(?:^|[,(.;] ?)(?:but )?(?:not?|never|without|except))\b(?:(?!\b(?:but|instead|only|just|enter|type|paste|provide)\b|\.(?: |$))[^\n();!?])*/gim;
const JAPANESE_EXCLUDED =
  /^(?:[^、]*[^、\p{sc=Hira}](?:など)?、)*[^、]*(?:(?:入力|記入|記載|送信)(?:しない|[はを]?(?:不要|禁止|ご遠慮|お控え))|(?:含め|書か|貼り付け)ない)/u;

function withoutExclusions(text: string): string {
  return text
    .replace(EXCLUDED, ',')
    .split(/[\n。（）()]|(?<=ください|[しり])、/)
    .map((sentence) => sentence.replace(JAPANESE_EXCLUDED, ''))
    .join('\n');
}

/**
 * "Your API key" asks for a secret, and "Environment the API key is for" asks for an environment.
 */
export function asksForSecret(key: string, title: string, description = ''): boolean {
  const text = withoutExclusions(`${title}\n${description}`);
  return [key, ...text.split(/[\n、,:;!?？]|\.(?= |$)/)].some((clause) => {
    const subject = splitName(clause).join(' ').replace(INTRODUCTION, '').replace(QUALIFIER, '');
    if (/[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]/u.test(clause)) return JAPANESE.test(clause.trim());
    const ending = subject.split(' ').slice(-3).join(' ');
    return CODE.test(subject) || (secrecyOf(ending) === 'secret' && !/tokens$/.test(ending));
  });
}
