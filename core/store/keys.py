"""Every key that tutee keeps in Redis, RQ's own aside. docs/guide/privacy.md says what lasts how long."""

from core.domain.places import Place

PREFIX = "tutee:"
DAY = 24 * 60 * 60

# Kept for good, and what a backup holds.
FORMAT = "tutee:format"  # string: FORMAT_VERSION
PERSONAS = "tutee:personas"  # set of persona ids
OWNER_ACCOUNT = "tutee:owner"  # string: the owner's person id on Telegram
MEMBERS = "tutee:members"  # hash: person id -> name
BLOCKED = "tutee:blocked"  # hash: the id of a person whom the owner has blocked -> ""
DEFAULTS = "tutee:defaults"  # hash: a team, or "everyone" -> the id of the persona that was assigned to it
NOTES = "tutee:notes"  # hash: an adapter's few lasting facts, such as a group's new id
ROOMS = "tutee:room:"


def persona(persona_id: str) -> str:
    """JSON: Persona."""
    return f"tutee:persona:{persona_id}"


def log(persona_id: str) -> str:
    """Sorted set: Lesson as JSON, scored by its number."""
    return f"tutee:log:{persona_id}"


def given(persona_id: str) -> str:
    """Hash: an answer's number -> how often it was given; "<number>:at" -> when; "<number>:down" -> dislikes."""
    return f"tutee:given:{persona_id}"


def inbox(persona_id: str) -> str:
    """Hash: an item's id -> Item as JSON. Each question is dropped after 30 days."""
    return f"tutee:inbox:{persona_id}"


def outcomes(persona_id: str) -> str:
    """Hash: "<start of a week>:<Outcome, or a wait in seconds>" -> how many questions of that week had it."""
    return f"tutee:outcomes:{persona_id}"


def room(platform: str, room_id: str) -> str:
    """JSON: Room. A terminal's expires."""
    return f"{ROOMS}{platform}|{room_id}"


# Indexes, made again on restore.
INBOXES = "tutee:inboxes"  # sorted set of the personas whose inbox has items, scored by when to look at it next
GROUPS = "tutee:groups"  # set of the keys of the gated rooms that are enabled, or that the owner has disabled


def owned(owner: str) -> str:
    """Set of persona ids."""
    return f"tutee:owned:{owner}"


def taught(teacher: str) -> str:
    """Set of the ids of the personas that a person has taught."""
    return f"tutee:taught:{teacher}"


def tallies(persona_id: str) -> str:
    """Hash: teacher -> Tally as JSON."""
    return f"tutee:tallies:{persona_id}"


def by_message(persona_id: str) -> str:
    """Sorted set, by text: "<digest of a normalized message>:<lesson number>"."""
    return f"tutee:by-message:{persona_id}"


def by_answer(persona_id: str) -> str:
    """Sorted set, by text. `core.store.lessons.index` describes its members."""
    return f"tutee:by-answer:{persona_id}"


# Caches of what workers compute from the log.
def vectors(persona_id: str) -> str:
    """Hash: lesson number -> its message's vector; "maker" -> the encoder."""
    return f"tutee:vectors:{persona_id}"


def checkpoints(persona_id: str) -> str:
    """Hash: number of the last lesson included -> safetensors; "maker" -> the model and learning settings.

    A field "skip:<lesson number>" says that the weights do without that lesson's step for now.
    """
    return f"tutee:checkpoints:{persona_id}"


LEARNING_FAILURES = "tutee:learning-failures"  # hash: persona id -> LearningFailure as JSON
WORKER_FAULT = "tutee:worker-fault"  # JSON: WorkerFault, of the latest worker that had to exit
ANSWER_FAILURES = "tutee:answer-failures"  # hash: persona id -> the time of its apology, unless it has answered since


# Conversations, which expire.
def state(place: Place, person_id: str) -> str:
    """JSON: PersonState."""
    return f"{states(place.platform, place.room)}{place.thread}|{person_id}"


def states(platform: str = "", room_id: str = "") -> str:
    """The start of the keys of all people's states, or of those on one platform or in one room."""
    return "tutee:desk:" + "".join(f"{part}|" for part in (platform, room_id) if part)


def history(place: Place) -> str:
    """JSON: History."""
    return f"tutee:history:{place.platform}|{place.room}|{place.thread}"


def tracked(persona_or_person: str) -> str:
    """Sorted set: the keys of the states, histories and doubts that may hold its text, scored by when they expire."""
    return f"tutee:chats:{persona_or_person}"


def quoting(person_id: str) -> str:
    """Not a key, but the name under which `tracked` lists the teachers' states that quote a person's question."""
    return f"quoting:{person_id}"


def statements(persona_id: str, place: Place, person_id: str) -> str:
    """Sorted set: a person's messages to a persona, scored by when they were sent. Terminal sessions share theirs."""
    return f"tutee:statements:{persona_id}|{place.interface}|{place.room}|{place.thread}|{person_id}"


def statement_vectors(statements_key: str) -> str:
    """Hash: "<digest of a statement>:<encoder>" -> the vectors of its sentences."""
    return f"{statements_key}|vectors"


def stating(persona_or_person: str) -> str:
    """Not a key, but the name under which `tracked` lists the statements of a person, or to a persona."""
    return f"stating:{persona_or_person}"


def doubts(persona_id: str) -> str:
    """JSON: Doubts."""
    return f"tutee:doubts:{persona_id}"


def outbox(platform: str, room_id: str) -> str:
    """List: OutboxEntry as JSON."""
    return f"tutee:outbox:{platform}|{room_id}"


def outbox_rooms(platform: str) -> str:
    """Set of the rooms whose outbox is not empty; also the channel that announces more."""
    return f"tutee:mail:{platform}"


def bot_fault(platform: str) -> str:
    """String: why a platform's bot receives nothing. It expires unless the bot renews it."""
    return f"tutee:bot-fault:{platform}"


def sender(platform: str) -> str:
    """String: the one process that delivers for a platform."""
    return f"tutee:courier:{platform}"


def tasks(place: Place, person_id: str) -> str:
    """List: Task as JSON."""
    return f"tutee:tasks:{place.platform}|{place.room}|{person_id}"


def posted(platform: str, ref: str) -> str:
    """JSON: Posted."""
    return f"tutee:posted:{platform}|{ref}"


def seen(event_id: str) -> str:
    """String: the event has been handled."""
    return f"tutee:seen:{event_id}"


def acts(person_id: str) -> str:
    """Counter of what a person sent this minute."""
    return f"tutee:acts:{person_id}"


def invitation(digest: str) -> str:
    """String: "owner" or "member"."""
    return f"tutee:invitation:{digest}"


# Queues of work. A worker's item is a state's key, for its request, or a log's key, for its unlearned lessons.
QUEUE = "tutee"  # RQ's
PENDING = "tutee:pending"  # sorted set of items, the most urgent first
LOOKUPS = "tutee:lookups"  # likewise, for the requests that memory alone answers, which go before all in PENDING
CLEANUPS = "tutee:cleanups"  # sorted set of the items that `cleanup` names
TRIES = "tutee:tries"  # hash: item -> claims so far
SET_ASIDE = "tutee:set-aside"  # list of what failed three times, the latest first
WORKERS = "tutee:workers"  # set of worker ids
HEARTBEATS = "tutee:worker:"  # + id; JSON: WorkerInfo
COMPACT = "tutee:compact"  # string: forgotten text is still in the append-only file
COMPACT_PAUSE = "tutee:compact-pause"  # string, which expires: that file was rewritten a short while ago
DISK_FULL = "tutee:disk-full"  # string, which expires: the private Redis's disk is nearly full
MIGRATING = "tutee:migrating"  # string: records of an earlier format are left
MIGRATIONS = "tutee:migrations"  # sorted set: the queue in which a process claims the migration
RESTORING = "tutee:restoring"  # string: the marker in the names of the keys that a restore is staging
NEVER_SET = "tutee:never-set"  # see `transaction.WRITE_EVEN_IF_FULL`


def task_queue(platform: str) -> str:
    """Sorted set of the keys of a platform's lists of tasks."""
    return f"tutee:task-queue:{platform}"


def review(persona_id: str) -> str:
    """Not a key, but the item that stands for a worker's review of a persona's inbox."""
    return f"review:{persona_id}"


def cleanup(persona_id: str) -> str:
    """Not a key, but the item that stands for a persona's clean-up."""
    return f"cleanup:{persona_id}"


def lease(item: str) -> str:
    """String: the token of the claim on an item."""
    return f"tutee:lease:{item}"


def receipt(token: str) -> str:
    """String: set by a commit, so that sending it again does nothing."""
    return f"tutee:receipt:{token}"
