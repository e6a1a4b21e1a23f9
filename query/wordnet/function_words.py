"""The words that carry grammar or number, and little meaning of their own."""

import functools

ENGLISH = """
    a an the this that these those each every either neither another other others some any no none all both few fewer
    many much more most less least several such same own enough
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
    herself it its itself they them their theirs themselves thou thee thy thine ye oneself
    who whom whose which what whoever whomever whatever whichever whatsoever when whenever where wherever why how
    however whence whither anybody anyone anything everybody everyone everything nobody nothing somebody someone
    something anywhere everywhere nowhere somewhere elsewhere else
    be am is are was were been being have has had having do does did doing done hath hast doth dost
    can cannot could may might must shall should will would ought shalt wilt
    ll ve re don didn doesn isn aren wasn weren hasn haven hadn couldn shouldn wouldn mustn ain
    about above across after against along alongside amid amidst among amongst around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into near of off on onto out outside
    over per since through throughout till to toward towards under underneath unlike until unto up upon versus via with
    within without notwithstanding according concerning regarding respecting
    and but or nor so yet although though because if lest unless whereas whether while whilst than then
    not never ever also too very just only even quite rather almost again already always often still once twice
    here there now thus hence thence therefore moreover furthermore nevertheless otherwise perhaps indeed instead
    hereafter hereby herein hereof hereto heretofore herewith hitherto thereafter thereby therefor therefrom therein
    thereof thereon thereto thereunder thereupon therewith whereby wherein whereof whereupon
    oh yes etc viz ex non anti co pre un semi de
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth
    sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth hundredth
"""
# Among those, the adjectives and adverbs. They say little about change, but have senses of their own.
ENGLISH_MODIFIERS = """
    other few fewer many much more most less least several such same own enough
    never ever also too very just only even quite rather almost again already always often still once twice
    here now then so yet thus hence therefore however moreover furthermore nevertheless otherwise perhaps indeed instead
    anywhere everywhere nowhere somewhere elsewhere hereafter hitherto thereafter thereby
    first second third fourth fifth sixth seventh eighth ninth tenth
"""
ENGLISH_DETERMINERS = ("a", "an", "the", "no", "some", "any", "my", "your", "his", "her", "its", "our", "their")
STOP_LISTS = {"nb": "no", "nn": "no", "bs": "hr", "sr": "hr"}


@functools.cache
def function_words(lang: str) -> frozenset[str]:
    """In lower case. Beyond English it is a stop list, which has some common content words too, or it is empty."""
    if lang == "en":
        return frozenset(ENGLISH.split())
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(STOP_LISTS.get(lang, lang)))


@functools.cache
def words_without_senses(lang: str) -> frozenset[str]:
    """The function words that running text is not tagged for."""
    return function_words(lang).difference(ENGLISH_MODIFIERS.split() if lang == "en" else ())
