// Translates the words of a Japanese query into those of tools' descriptions, which are nearly always
// English. A verb is listed by its stem, so that it matches in every inflection.

const GLOSSARY = `
作成 作っ 作り 作る 新規 新し 追加 登録 起票 立て 切っ: create
削除 消し 消す 消去 除去 取り除 忘れ: delete
更新 変更 変え 編集 修正 書き換 直し 置換 置き換: update
取得 表示 見せ 見たい 確認 読 閲覧 教え 参照: get
一覧 リスト 列挙: list
検索 探し 探す 調べ 見つけ: search
送信 送っ 送る 投稿 通知 連絡: send
返信 返事 回答: reply
実行 動かし 走らせ: run
書き込 書い 書き出 保存: write
移動 移し: move
名前を変 名前変更 リネーム 改名: rename
コピー 複製: copy
開い 開く: open
閉じ クローズ: close
停止 止め: stop
開始 起動: start
再起動: restart
待っ 待つ 待機: wait
変換: convert
比較 差分: diff compare
承認: approve
取り消 キャンセル: cancel
計算: calculate
翻訳: translate
要約: summary
抽出 抜き出: extract
分析 解析: analyze
計測 測定 測っ: measure
アップロード: upload
ダウンロード: download
インストール: install
デプロイ: deploy
ロールバック 巻き戻: rollback
スケール 台数: scale
ファイル: file
フォルダ ディレクトリ: directory
パス: path
中身 内容: content
構造 構成 ツリー: tree structure
サイズ 大きさ 容量: size
情報 詳細: info detail
状態 状況 ステータス: status
履歴: history
ログ: log
設定: config setting
権限: permission
テキスト 文字: text
画像 写真: image
文書 ドキュメント 資料: document
ページ: page
ブロック: block
データベース: database
テーブル: table
スキーマ: schema
クエリ: query
レコード: record
シート 表計算: spreadsheet
リポジトリ レポジトリ: repository
プロジェクト: project
ブランチ: branch
コミット: commit
プッシュ: push
マージ: merge
マージリクエスト: merge request
プルリク プルリクエスト: pull request
フォーク: fork
レビュー: review
イシュー 課題 バグ 不具合 チケット: issue
コメント: comment
ラベル: label
タグ: tag
リリース: release
コード ソース: code
テスト: test
ビルド: build
ワークフロー: workflow
タスク 作業: task
メッセージ 発言: message
チャンネル チャネル: channel
スレッド: thread
リアクション 絵文字: reaction emoji
メール: email
ユーザー ユーザ メンバー 利用者: user
プロフィール: profile
チーム: team
顧客 連絡先 コンタクト: contact customer
会社 企業: company
取引 商談: deal
請求: invoice
支払 決済: payment
注文: order
予定 イベント: event
カレンダー: calendar
会議 打ち合わせ: meeting
メモ ノート: note
記憶 覚え: memory
知識 ナレッジ: knowledge
グラフ: graph
関係 関連: relation
プロパティ 属性: property
地図: map
住所: address
座標 緯度 経度: coordinates
経路 行き方 道順 ルート: directions
距離: distance
標高: elevation
場所 お店 近く 周辺: place
天気 気温: weather
予報: forecast
時間 時刻: time
日付: date
ブラウザ: browser
サイト ウェブ: web site
アクセス 遷移: navigate
戻っ 戻る: back
クリック 押し: click
ボタン: button
入力 記入: fill type
フォーム: form
選択 選ん: select
ドラッグ: drag
ホバー: hover
タブ: tab
ウィンドウ: window
ダイアログ: dialog
スクリーンショット スクショ キャプチャ 撮っ: screenshot
スナップショット: snapshot
コンソール: console
エラー: error
ネットワーク 通信: network
リクエスト: request
パフォーマンス 性能 速度: performance
スクリプト: script
スクレイピング: scrape
クロール 巡回: crawl
リンク: link
ポッド: pod
クラスタ: cluster
コンテナ: container
ノード: node
名前空間: namespace
コンテキスト: context
ポート: port
転送 フォワード: forward
リソース: resource
コマンド: command
サーバ: server
`;

const ENGLISH = new Map(
  GLOSSARY.trim()
    .split('\n')
    .flatMap((line) => {
      const [japanese = '', english = ''] = line.split(': ');
      return japanese.split(' ').map((word) => [word, english] as const);
    }),
);
const WORDS = new RegExp([...ENGLISH.keys()].sort((a, b) => b.length - a.length).join('|'), 'g');

/** Returns the English for the Japanese words of a query that the glossary has. */
export function englishFor(query: string): string {
  return (query.normalize('NFKC').match(WORDS) ?? []).map((word) => ENGLISH.get(word)).join(' ');
}
