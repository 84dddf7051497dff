"""A data scientist's script, in which arrays pass to and from the usual libraries."""

import io
import zlib

import matplotlib.figure
import numpy as np
import pandas as pd
from PIL import Image
from scipy import integrate, interpolate, linalg, ndimage, optimize, signal, sparse, spatial, special, stats
from sklearn import cluster, ensemble, linear_model, metrics, model_selection, preprocessing

np.set_printoptions(precision=5, suppress=True)
np.random.seed(1)
rng = np.random.default_rng(2)
t = np.linspace(0, 4, 120)
y = 2.5 * np.exp(-1.3 * t) + rng.normal(0, 0.01, t.size)

# SciPy
fit, _ = optimize.curve_fit(lambda t, a, b: a * np.exp(-b * t), t, y, p0=np.ones(2))
best = optimize.minimize(lambda v: np.sum((v - np.arange(3)) ** 2), np.ones(3), jac=lambda v: 2 * (v - np.arange(3)))
orbit = integrate.solve_ivp(lambda _, v: np.array([v[1], -v[0]]), (0, 1), np.array([0.0, 1.0]), t_eval=t[:3])
print(fit, best.x + 1, orbit.y, isinstance(fit, np.ndarray), isinstance(y, np.ndarray))
print(special.erf(t[:3]) * y[:3], interpolate.CubicSpline(t, y)(t[:2] + 0.01), signal.find_peaks(np.sin(5 * t))[0])
print(stats.norm.rvs(size=2), np.random.rand(2), stats.norm.rvs(size=2, random_state=rng), rng.random(2))
print(
    f"{stats.linregress(t, y).slope:.6f}",
    linalg.solve(np.eye(2) * 2, np.ones(2)),
    signal.lfilter([1], [1, -0.5], y)[:2],
)
matrix = sparse.csr_array((np.ones(3), (np.arange(3), np.array([1, 2, 0]))))
print(matrix @ np.arange(3.0), np.arange(3.0) @ matrix, matrix[np.array([0, 2])].toarray(), np.sum(matrix))
points = rng.random((80, 2))
print(
    spatial.KDTree(points).query(points[:2] + 0.01)[1],
    ndimage.label(points > 0.5)[1],
    len(spatial.ConvexHull(points).vertices),
)

theirs = linalg.hilbert(3)
np.asarray(theirs)[0] = 0
np.ravel(theirs)[-1] = np.float32(1)
np.add(theirs, np.ones(3), out=theirs)
np.fill_diagonal(np.fliplr(theirs), np.arange(3))
print(theirs, np.asarray(theirs) is theirs)

# pandas
frame = pd.DataFrame({"t": t, "y": y, "group": rng.choice(np.array(["a", "b"]), t.size), "n": np.arange(t.size) % 3})
frame["log"] = np.log(np.abs(frame["y"]))
frame["sign"] = np.where(frame.y > 0.1, 1, -1)
frame["noise"] = np.random.randn(len(frame))
train = np.random.rand(len(frame)) < 0.8
frame.loc[~train, "n"] = np.arange((~train).sum())
print(frame[train].groupby("group")["y"].agg(np.mean).round(6), frame.iloc[np.argsort(y)[:2]].round(4), sep="\n")
print(
    frame.y[train].size, frame.index[train][:3], frame.loc[np.array([1, 2]), "t"].tolist(), frame.columns[np.arange(2)]
)
print((frame.y + y).head(2).round(6), (y * frame.t).head(2).round(6), np.round(frame.t, 1).tail(1), (frame.t > y).sum())
print(
    pd.DataFrame(points, index=np.arange(80) * 2).describe().round(5), pd.Series(np.arange(3)).isin(np.ones(1)).tolist()
)
print(pd.cut(y, np.array([-1, 1, 3])).value_counts(), pd.unique(np.arange(5) // 2), pd.isna(np.array([1, np.nan])))
print(frame.groupby(np.arange(120) // 60).y.max().round(6), (frame[["t", "y"]] - np.ones(2)).head(1).round(6))
print(
    frame[["t", "y"]].to_numpy()[:2] @ np.ones(2), pd.to_datetime(np.arange(2), unit="D"), frame.y.where(train).count()
)

# scikit-learn
features = preprocessing.StandardScaler().fit_transform(points) * np.array([1, 2])
labels = (features[:, 0] + points[:, 1] > 0.5).astype(int)
a, b, a_labels, b_labels = model_selection.train_test_split(features, labels, random_state=np.random.RandomState(0))
for model in (linear_model.LogisticRegression(), ensemble.RandomForestClassifier(3)):
    guesses = model.fit(a, a_labels, sample_weight=np.ones(len(a))).predict(b)
    print(np.mean(guesses == b_labels), metrics.confusion_matrix(b_labels, guesses).ravel())
print(np.bincount(cluster.KMeans(2, init=points[:2]).fit_predict(points)))

# Matplotlib and Pillow
figure = matplotlib.figure.Figure(figsize=(2, 2), dpi=40)
axes = figure.subplots(2, 2).ravel()
axes[0].plot(t, np.round(y, 2), t, np.column_stack([t, t / 2]))
axes[0].fill_between(t, 0, t, where=t > 2)
axes[1].scatter(*points.T, c=np.arange(80), s=np.full(80, 3))
axes[2].hist(labels, bins=np.arange(3))
axes[3].imshow(np.add.outer(t, t))
axes[3].contour(*np.meshgrid(np.arange(120), np.arange(120)), np.add.outer(t, t), levels=np.array([2.1, 4.1]))
figure.savefig(file := io.BytesIO())
pixels = np.asarray(Image.open(file).convert("RGB"))
for picture in (255 - pixels, (255 - pixels)[::2, :, 0], pixels[..., 1] > 128):
    print(zlib.crc32(Image.fromarray(picture).tobytes()))
