"""Small model-written tables. The first character of each line names its entity."""

import pandas as pd

import idmodels as idm

PEOPLE = """id|name|email|phone|city
a 1|Maria Okonkwo|maria.okonkwo@example.com|020 7946 0111|London
b 2|John Smith|jsmith@example.org|0113 496 0222|Leeds
c 3|Jane Smith|jane.s@example.net|0161 496 0333|Manchester
a 4|Maria Okonkow|maria.okonkwo@example.com|020-7946-0111|London
d 5|Zoë Müller|zoe@example.com||Bristol
b 6|Smith, John|jsmith@example.org||Leeds
d 7|ZOE MULLER|zoe@example.com|0117 496 0444|Bristol
e 8|Wei Zhang|||London
f 9|Priya Nair|||London
a 10|M. Okonkwo||(020) 7946 0111|London
g 11|John Smith|john1970@example.com|0141 496 0888|Glasgow"""

COMPANIES = """company|street|town|country
a Harlow Tools Inc.|12 Mill Road|Dayton|US
a Harlow Tools, Incorporated|12 Mill Rd|Dayton|US
b Harlow Bakery|340 Oak Avenue|Akron|US
c Northwind Freight LLC|77 Dock Street|Toledo|US
c North Wind Freight|77 Dock St.|Toledo|US
d Vega Dental|77 Dock Street|Toledo|US
e Pine & Birch Ltd|5 Elm Lane|Akron|US
e Pine and Birch Limited|5 Elm Ln|Akron|US
f Corvid Software Inc.|901 Lake Drive|Dayton|US"""

PRODUCTS = """product|brand|price
a Lumo X200 Wireless Mouse|Lumo|24.99
a Lumo X-200 wireless mouse|Lumo|24.99
b Lumo X300 Wireless Mouse|Lumo|34.99
c Tarn Phone 12 64GB Black|Tarn|499
d Tarn Phone 12 128GB Black|Tarn|549
c Tarn Phone 12 (64 GB, black)|Tarn|499.00
e Oakline Steel Kettle 1.7L|Oakline|39.50
e Oakline Stainless Steel Kettle 1.7L|Oakline|39.5
f Oakline Steel Toaster|Oakline|29.50"""

NAMES = """name
a Katherine Alvarez
a Katherine Alverez
b Thomas Alvarez
c Ingrid Holm
c Holm, Ingrid
d Samuel Adeyemi
d samuel adeyemi
e Samuel Brandt
f Yuki Tanaka"""

SCRIPTS = """имя|город|телефон
a Иван Петров|Москва|495 555 0101
a иван петров|Москва|4955550101
b Анна Петрова|Казань|843 555 0177
c 王小明|北京|010 5550 1234
c 王小明|北京市|010 5550 1234
d 王小红|上海|021 5550 9876
e अनिल शर्मा|दिल्ली|011 5550 4321
e अनिल शर्मा|दिल्ली|"""

CITATIONS = """authors|title|year
a R. Voss and T. Imai|Counting partitions by sampling|1998
a Voss, Rita; Imai, Taro|Counting partitions by sampling.|(1998)
b R. Voss and T. Imai|Message passing on dense graphs|1999
c L. Dunn|A survey of record linkage|2004
c Lars Dunn|Survey of record linkage|
d P. Achebe|A survey of belief propagation|2004"""

ORDERS = """order|date|amount|status
a 1001|2024-03-01|19.99|paid
b 1002|2024-03-01|24.50|paid
c 1003|2024-03-02|19.99|paid
d 1004|2024-03-02|120.00|open
e 1005|2024-03-03|7.25|paid
f 1006|2024-03-03|7.75|paid"""

NO_DUPLICATES = """first|last|team|office
a Ann|Lee|Sales|Leeds
b Bob|Lee|Sales|Leeds
c Ann|Ward|Sales|Leeds
d Carl|Diaz|Support|York
e Dina|Shah|Support|York
f Emil|Roth|Sales|York"""

TWO_STRANGERS = """name|city|country
a Ann Lee|Leeds|UK
b Bob Ward|Leeds|UK"""

TWINS = """name|city
a Ann Lee|Leeds
a Ann Lee|Leeds"""

TABLES = {name: text for name, text in dict(globals()).items() if name.isupper()}


def frame_of(text):
    header, *lines = text.splitlines()
    return pd.DataFrame([line[2:].split("|") for line in lines], columns=header.split("|"))


def document_of(text):
    truth = [line[0] for line in text.splitlines()[1:]]
    return idm.Document.from_table(frame_of(text).assign(truth=truth), label="truth")
