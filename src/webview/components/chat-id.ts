import { createContext } from 'preact';

/**
 * The id of the chat that is shown. It is part of the key under which typed text is kept, because
 * the ids of calls and the indexes of messages repeat from chat to chat.
 */
export const ChatId = createContext('');
