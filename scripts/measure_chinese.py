"""Cross-validate on the Chinese sets, beside a linear SVM. Usage: measure_chinese.py CORPORA"""

import sys
from pathlib import Path

from public_mail import labelled
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from spamnb.estimator import TextClassifier

if __name__ == "__main__":
    characters = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    rivals = {"spamnb": TextClassifier(), "LinearSVC": make_pipeline(characters, LinearSVC())}
    folds = StratifiedGroupKFold(5, shuffle=True, random_state=0)
    for name in ("chinese-sms.csv", "chinese-headlines.csv"):
        texts, labels = map(list, zip(*labelled(Path(sys.argv[1], "text", name)), strict=True))
        for rival, classifier in rivals.items():
            accuracy = cross_val_score(classifier, texts, labels, groups=texts, cv=folds).mean()
            print(f"{name:24}{rival:12}error {1 - accuracy:.2%}", flush=True)
