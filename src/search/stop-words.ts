const wordsIn = (text: string): string[] => text.trim().split(/\s+/);

const ENGLISH = wordsIn(`
  a about also am an and any anyone anything are as at be because been being both but by can cannot could dear did do
  does doing each either else ever for from get gets got had has have having he hello her here hers hi him his how i if
  in into is it its just kindly let may me might mine much many must my myself no nor not of on onto or our ours please
  really shall she should so some someone something such tell than thank thanks that the their theirs them then there
  these they this those to too upon us very was we were what whats when where whether which while who whom whose why will
  with would yet you your yours
`);

/** Simplified and traditional. Characters that often begin a word the segmenter does not know, such as 到 and 发, are not here. */
const CHINESE = wordsIn(`
  的 地 得 了 着 著 吗 嗎 呢 吧 啊 呀 哦 嘛 啦 么 麼 是 在 有 和 与 與 及 或 也 都 就 还 還 又 很 太 把 被 对 對 从 從 给 給
  向 于 於 为 為 而 但 之 其 该 該 这 這 那 哪 谁 誰 啥 几 幾 个 個 些 能 会 會 要 想 请 請 不 没 沒 我 你 您 他 她 它 们 們
  我的 你的 您的 他的 她的 它的 我们 我們 你们 你們 他们 他們 咱们 我想 我要 我是 我在 我有 我能 是在 都有 都是 还有 還有
  还是 還是 还能 就是 也是 不是 是不是 有没有 有沒有 能不能 可不可以 会不会 要不要 没有 沒有 不能 不会 不會 可以 能否 能够 能夠 是否
  应该 應該 需要 什么 什麼 甚麼 什么时候 什麼時候 什么样 怎么 怎麼 怎样 怎樣 怎么样 怎麼樣 怎么办 怎麼辦 如何 为什么 為什麼 为何
  為何 何时 何時 多少 多久 多大 多长 多長 哪些 哪个 哪個 哪里 哪裡 哪儿 哪种 这个 這個 那个 那個 这些 這些 那些 这样 這樣 这是
  一下 一个 一個 一些 请问 請問 你好 您好 谢谢 謝謝 麻烦 麻煩 告诉 告訴 知道 以及 或者 并且 並且 而且 但是 因为 因為 所以 如果
  关于 關於 对于 對於 已经 已經 到底 究竟 的话 的話 时候 時候 分别 分別 有何 了吗 的是
`);

/** Words that say how a question is asked, and not what it is about. */
export const STOP_WORDS: ReadonlySet<string> = new Set([...ENGLISH, ...CHINESE]);
