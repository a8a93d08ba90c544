display_information:
  name: tutee
  description: A chat bot that you teach by talking to it.
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: tutee
    always_online: true
  shortcuts:
    - name: Teach this answer
      type: message
      callback_id: teach
      description: Make this message the answer to a question
  slash_commands:
    - command: /tutee
      description: Get five replies to a message, and teach the best
      usage_hint: MESSAGE, a digit, or help
      should_escape: true # so that a mention in a list of teachers comes with its user's id
oauth_config:
  scopes:
    bot:
      - app_mentions:read # mentions, and no other talk in channels
      - channels:read # whether a channel is public, so that a private one keeps its personas and talk to itself
      - chat:write
      - commands
      - files:read # a file of lessons that an owner sends
      - files:write # /tutee export
      - im:history # direct messages to the bot
      - reactions:read # thumbs on the bot's replies
      - users:read # people's names and languages, and who is an admin or a guest
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
      - reaction_added
      - reaction_removed
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
