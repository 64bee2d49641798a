"""Word classes, written for this project. They stand in for the papers' external lexicons."""

_CLASSES = {
    "resource": "wood lumber clay brick bricks ore rock stone sheep wool wheat grain",
    "robber": "robber rob robbed robbing knight soldier discard",
    "trade": "trade trading trades offer offering deal swap exchange spare bank port",
    "greeting": "hi hello hey morning evening bye goodbye welcome",
    "agreement": "yes yeah yep yup ok okay kk sure right true agreed indeed fine alright",
    "refusal": "no nope nah not never none sorry sry n't don't dont can't cant haven't",
    "thanks": "thanks thank thx ty cheers",
    "laughter": "lol haha hahaha hehe heh lmao rofl",
    "interjection": "oh ah aw ooh oops ugh hmm wow damn argh well",
    "praise": "good great nice cool awesome lovely perfect excellent fun lucky",
    "complaint": "bad awful terrible wrong broken fails failed error problem annoying shame",
    "belief": "think guess suppose believe reckon seems know maybe perhaps probably",
    "modal": "can could would should will might may must",
    "degree": "very really quite too just only still already almost",
    "first_person": "i me my mine we us our i'm im i've i'll",
    "second_person": "you your yours u ya you're",
    "third_person": "he she they him her them his their",
    "anaphor": "it that this those these there one",
    "anyone": "anyone anybody someone somebody everyone everybody any",
    "cause": "because since cos cause cuz as",
    "consequence": "so therefore thus hence then",
    "contrast": "but though although however yet except instead anyway",
    "condition": "if unless otherwise provided when",
    "addition": "and also plus too either neither same",
    "alternative": "or else",
    "time": "now later before after first next soon until again",
    "getting": "get got getting take took receive buy have has",
    "giving": "give gave giving send pass sell lend",
    "wanting": "want wants wanna need needs like looking wish",
    "stealing": "steal stole stolen nick grab",
    "stating": "say said mean meant tell told ask asked",
    "advising": "try use run check install open type see look",
}
WORD_CLASSES = {name: frozenset(words.split()) for name, words in _CLASSES.items()}

_WH_WORDS = "who what when where why which how whose"
_AUXILIARIES = "do does did is are was were can could will would should shall has have"
_SUBJECTS = "i you u we he she it they that this there anyone anybody someone somebody"
_FUNCTION_WORDS = "a an the to of in on at for with and or but be not my your me so if just"

WH_WORDS = frozenset(_WH_WORDS.split())
AUXILIARIES = frozenset(_AUXILIARIES.split())
SUBJECTS = frozenset(_SUBJECTS.split())
FUNCTION_WORDS = WH_WORDS | AUXILIARIES | SUBJECTS | frozenset(_FUNCTION_WORDS.split())
